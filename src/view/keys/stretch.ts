// Choosing which lines of a long prompt are the paste.

import { lineStarts, linesIn, type MessagePart, pasteKey, stretchMark, stretchOf } from "../../core/index.ts"
import { clamp, type Handlers, type StretchPane, type View } from "../state.ts"
import { withMark } from "./crop-mode.ts"
import { motionKeys } from "./motions.ts"

export function choosingStretch(view: View, { entry, stretch }: Extract<MessagePart, { stretch: object }>): View {
  const starts = lineStarts(entry.text)
  return {
    ...view,
    pane: { kind: "stretch", entry, starts, ...linesIn(starts, stretch), moving: "first", from: view.pane },
  }
}

const inPane = (change: (pane: StretchPane, view: View) => View) => (view: View) =>
  view.pane.kind === "stretch" ? change(view.pane, view) : undefined

export function stretchMoved(view: View, lines: number): View {
  const { pane } = view
  if (pane.kind !== "stretch") return view
  const { first, last, moving, starts } = pane
  const [least, most] = moving === "first" ? [0, last] : [first, starts.length - 1]
  return { ...view, pane: { ...pane, [moving]: clamp(pane[moving] + lines, least, most) } }
}

const accept = inPane(({ entry, starts, first, last, from }, view) => ({
  ...withMark(view, stretchMark(pasteKey(entry.key), stretchOf(entry.text, starts, first, last))),
  pane: from,
}))

export const STRETCH: Handlers = {
  ...motionKeys(stretchMoved),
  fold_toggle: inPane((pane, view) => ({
    ...view,
    pane: { ...pane, moving: pane.moving === "first" ? "last" : "first" },
  })),
  go: accept,
  mark: accept,
  crop: accept,
  back: inPane(({ from }, view) => ({ ...view, pane: from })),
}
