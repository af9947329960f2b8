/** The screen as pure functions: a scene and input go in, and lines and effects come out. */
import type { CommandInfo, ScreenPane, TreeSnapshot } from "../core/index.ts"
import { ACTS } from "./keys/acts.ts"
import { CROP_MODE, withMarks, withoutStaleMarks } from "./keys/crop-mode.ts"
import { FOLDS, toggleFold } from "./keys/folds.ts"
import { CONSUMERS, DECISIONS, listMoved } from "./keys/lists.ts"
import { MOVES, scrolledBy } from "./keys/moves.ts"
import { PANES, readerScrolled } from "./keys/panes.ts"
import { SEARCH, type SearchKey, typed } from "./keys/search.ts"
import { movedTo, settle } from "./settle.ts"
import { type Handlers, type Outcome, TREE, type View } from "./state.ts"
import { frameOf, MARGIN } from "./terminal/frame.ts"
import { listedAt } from "./terminal/lists.ts"

export type { SearchKey } from "./keys/search.ts"
export type { Effect, View } from "./state.ts"
export { render } from "./terminal/screen.ts"
export { wantedSessions } from "./wanted.ts"

export function openView(
  snapshot: TreeSnapshot,
  commands: readonly CommandInfo[],
  width: number,
  height: number,
): View {
  return settle({
    snapshot,
    commands,
    width,
    height,
    shape: { filter: "default", query: "", posture: "auto", folds: new Map(), marking: false },
    outline: { items: [], tip: 0, wanted: new Map() },
    cursor: { index: 0, top: 0, on: undefined, following: true },
    mode: { kind: "browse" },
    pane: TREE,
    lanes: { scale: "turns", start: undefined },
    reader: { kind: "none", offset: 0 },
    asSent: false,
    lastQuery: "",
    notice: undefined,
    progress: undefined,
  })
}

/** Marks and a list's cursor may point at what the new scene no longer has. */
export const withSnapshot = (view: View, snapshot: TreeSnapshot): View =>
  settle(listMoved(withoutStaleMarks({ ...view, snapshot }), (index) => index))

export const resized = (view: View, width: number, height: number): View => settle({ ...view, width, height })

export function withPane(view: View, pane: ScreenPane): View {
  if (pane.kind === "crop") return settle(withMarks(view, pane.marked))
  return settle({ ...view, pane: pane.kind === "tree" ? pane : { kind: "decisions", index: 0 } })
}

const LEAVING: Handlers = {
  back: (view) =>
    frameOf(view).reader.place === "none"
      ? { view, effect: { kind: "close" } }
      : { ...view, reader: { kind: "none", offset: 0 } },
}

/** In order: the first that takes a command has it. */
const HANDLERS: Record<View["pane"]["kind"], readonly Handlers[]> = {
  tree: [PANES, MOVES, FOLDS, SEARCH, CROP_MODE, ACTS, LEAVING],
  consumers: [PANES, CONSUMERS],
  decisions: [PANES, DECISIONS],
}

/** A command that the view does not carry out is handed back, to be run as a flow. */
export function press(before: View, id: string): Outcome {
  const view = { ...before, notice: undefined }
  for (const handlers of HANDLERS[view.pane.kind]) {
    const result = handlers[id]?.(view)
    if (result) return "view" in result ? { ...result, view: settle(result.view) } : { view: settle(result) }
  }
  return { view, effect: { kind: "command", id } }
}

export const typeKey = (view: View, key: SearchKey): View => settle(typed({ ...view, notice: undefined }, key))

function isOverReader(view: View, x: number, y: number): boolean {
  const { reader, rows, top } = frameOf(view)
  return reader.place === "full" || (reader.place !== "none" && (x - MARGIN > rows.width || y >= top + rows.height))
}

/** A click selects a row, and a click on the selected row opens or closes it. */
export function click(view: View, x: number, y: number): View {
  const { top, rows } = frameOf(view)
  const place = y - top
  if (place < 0 || place >= rows.height || isOverReader(view, x, y)) return view
  if (view.pane.kind !== "tree") return listMoved(view, (index) => listedAt(view, place) ?? index)
  const index = view.cursor.top + place
  const item = view.outline.items[index]
  if (!item) return view
  return settle(index === view.cursor.index && item.open !== undefined ? toggleFold(view) : movedTo(view, index))
}

const WHEEL_LINES = 3

export function wheel(view: View, direction: 1 | -1, x: number, y: number): View {
  if (isOverReader(view, x, y)) return readerScrolled(view, direction * WHEEL_LINES) ?? view
  if (view.pane.kind !== "tree") return listMoved(view, (index) => index + direction)
  return settle(scrolledBy(view, direction * WHEEL_LINES))
}
