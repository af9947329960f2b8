import { workAt } from "../outline/changes.ts"
import { type Handlers, itemAt, refusing, type View } from "../state.ts"
import { diffLines } from "../terminal/diff.ts"
import { frameOf } from "../terminal/frame.ts"
import { readerScrolled } from "./panes.ts"

export const OPEN_DIFF: Handlers = {
  diff(view) {
    const item = itemAt(view)
    const of = item && workAt(item)
    return of ? { view, effect: { kind: "diff", of } } : refusing(view, "Only a turn or a branch has a diff.")
  },
}

const byLines = (lines: number) => (view: View) => readerScrolled(view, lines)

const byPages = (pages: number) => (view: View) =>
  readerScrolled(view, Math.trunc(pages * Math.max(2, frameOf(view).reader.height - 1)))

const toFile = (direction: 1 | -1) => (view: View) => {
  const { patches = [], offset } = view.reader
  const { starts } = diffLines(patches, frameOf(view).reader.width)
  const start = direction > 0 ? starts.find((at) => at > offset) : starts.findLast((at) => at < offset)
  return readerScrolled(view, (start ?? offset) - offset)
}

const close = (view: View): View => ({ ...view, reader: { kind: "none", offset: 0 } })

/** The only keys of an open diff, since the row that the others act on is out of sight. */
export const DIFF: Handlers = {
  down: byLines(1),
  up: byLines(-1),
  top: byLines(Number.NEGATIVE_INFINITY),
  bottom: byLines(Number.POSITIVE_INFINITY),
  half_down: byPages(0.5),
  half_up: byPages(-0.5),
  page_down: byPages(1),
  page_up: byPages(-1),
  scroll_down: byPages(1),
  scroll_up: byPages(-1),
  next_turn: toFile(1),
  previous_turn: toFile(-1),
  copy: (view) => ({
    view,
    effect: { kind: "copy", text: view.reader.patches?.map(({ text }) => text).join("") ?? "" },
  }),
  help: (view) => ({ ...view, reader: { kind: "help", offset: 0 } }),
  diff: close,
  back: close,
}
