import { workAt } from "../outline/row.ts"
import { type Handlers, itemAt, reading, refusing, type View } from "../state.ts"
import { diffLines, nextFileAt } from "../terminal/diff.ts"
import { frameOf } from "../terminal/frame.ts"
import { motionKeys } from "./motions.ts"
import { readerScrolled } from "./panes.ts"

export const OPEN_DIFF: Handlers = {
  diff(view) {
    const item = itemAt(view)
    const of = item && workAt(item)
    return of ? { view, effect: { kind: "diff", of } } : refusing(view, "Only a turn or a branch has a diff.")
  },
}

const toFile = (direction: 1 | -1) => (view: View) => {
  const { patches = [], offset } = view.reader
  const { starts } = diffLines(patches, frameOf(view).reader.width)
  return readerScrolled(view, nextFileAt(starts, offset, direction) - offset)
}

const close = (view: View) => reading(view, "none")

/** The only keys of an open diff, since the row that the others act on is out of sight. */
export const DIFF: Handlers = {
  ...motionKeys(readerScrolled, (view) => Math.max(2, frameOf(view).reader.height - 1)),
  next_turn: toFile(1),
  previous_turn: toFile(-1),
  copy: (view) => ({
    view,
    effect: { kind: "copy", text: view.reader.patches?.map(({ text }) => text).join("") ?? "" },
  }),
  help: (view) => reading(view, "help"),
  diff: close,
  back: close,
}
