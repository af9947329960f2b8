/** The screen as pure functions: a snapshot and input go in, and lines and effects come out. */

import type { ChangesOf, CommandInfo, Key, Patch, ScreenPane, TreeSnapshot } from "../core/index.ts"
import { ACTS } from "./keys/acts.ts"
import { BRANCHES } from "./keys/branches.ts"
import { CHART, toColumn } from "./keys/chart.ts"
import { CONSUMERS } from "./keys/consumers.ts"
import { CROP_MODE, withMarks, withoutStaleMarks } from "./keys/crop-mode.ts"
import { DIFF, OPEN_DIFF } from "./keys/diff.ts"
import { FOLDS, toggleFold } from "./keys/folds.ts"
import { DECISIONS, listMoved } from "./keys/lists.ts"
import { MOVES, scrolledBy } from "./keys/moves.ts"
import { PANES, readerScrolled } from "./keys/panes.ts"
import { SEARCH, type SearchKey, typed } from "./keys/search.ts"
import { STRETCH, stretchMoved } from "./keys/stretch.ts"
import { layOut, movedTo } from "./layout.ts"
import { branchNodesOf } from "./outline/branch-nodes.ts"
import { countedAt } from "./outline/row.ts"
import { sessionIn } from "./outline/sessions.ts"
import { type Handlers, type Outcome, reading, reshaped, saying, TREE, type View, WHEEL_LINES } from "./state.ts"
import { chartColumns } from "./terminal/chart.ts"
import { frameOf, LANE_LABEL, MARGIN } from "./terminal/frame.ts"
import { listedAt } from "./terminal/lists.ts"

export type { SearchKey } from "./keys/search.ts"
export { remembered, withRemembered } from "./remembered.ts"
export type { Effect, View } from "./state.ts"
export { render } from "./terminal/screen.ts"

export function openView(
  snapshot: TreeSnapshot,
  commands: readonly CommandInfo[],
  width: number,
  height: number,
): View {
  return layOut({
    snapshot,
    session: sessionIn(snapshot),
    commands,
    width,
    height,
    shape: { filter: "default", query: "", folding: "auto", folds: new Map(), showsClosed: false, marking: false },
    outline: { items: [], tip: 0, wanted: new Map() },
    cursor: { index: 0, top: 0, on: undefined, following: true },
    mode: { kind: "browse" },
    pane: TREE,
    lanes: { scale: "turns", start: undefined },
    reader: { kind: "none", offset: 0 },
    changes: new Map(),
    asSent: false,
    lastQuery: "",
    notice: undefined,
    progress: undefined,
  })
}

/** Marks and a list's cursor may point at what the new snapshot no longer has. */
export const withSnapshot = (view: View, snapshot: TreeSnapshot): View =>
  layOut(listMoved(withoutStaleMarks({ ...view, snapshot, session: sessionIn(snapshot) }), (index) => index))

export const resized = (view: View, width: number, height: number): View => layOut({ ...view, width, height })

export function withPane(view: View, pane: ScreenPane): View {
  if (pane.kind === "crop") return layOut(withMarks(view, pane.marked))
  if (pane.kind === "decisions") return layOut({ ...view, pane: { kind: "decisions", index: 0 } })
  const query = pane.kind === "tree" ? pane.query : undefined
  return layOut(query ? reshaped({ ...view, pane: TREE }, { query, filter: "default" }) : { ...view, pane: TREE })
}

export const withDiff = (view: View, patches: readonly Patch[]): View =>
  patches.length === 0
    ? saying(view, "That changed no files.")
    : layOut({ ...view, pane: TREE, reader: { kind: "diff", offset: 0, patches } })

const LEAVING: Handlers = {
  back: (view) => (frameOf(view).reader.place === "none" ? { view, effect: { kind: "close" } } : reading(view, "none")),
}

/** In order: the first that takes a command has it. */
const HANDLERS: Record<View["pane"]["kind"], readonly Handlers[]> = {
  tree: [PANES, MOVES, FOLDS, SEARCH, CHART, CROP_MODE, ACTS, BRANCHES, OPEN_DIFF, LEAVING],
  consumers: [PANES, CONSUMERS],
  stretch: [STRETCH],
  decisions: [PANES, DECISIONS],
}

/** A command that the view does not carry out is handed back, to be run as a flow. */
export function press(before: View, id: string): Outcome {
  const view = { ...before, notice: undefined }
  const isDiff = view.reader.kind === "diff"
  for (const handlers of isDiff ? [DIFF] : HANDLERS[view.pane.kind]) {
    const result = handlers[id]?.(view)
    if (result) return "view" in result ? { ...result, view: layOut(result.view) } : { view: layOut(result) }
  }
  return isDiff ? { view } : { view, effect: { kind: "command", id } }
}

export const typeKey = (view: View, key: SearchKey): View => layOut(typed({ ...view, notice: undefined }, key))

function isOverReader(view: View, x: number, y: number): boolean {
  const { reader, rows, top } = frameOf(view)
  return reader.place === "full" || (reader.place !== "none" && (x - MARGIN > rows.width || y >= top + rows.height))
}

/** A click selects a row, and a click on the selected row opens or closes it. */
export function click(view: View, x: number, y: number): View {
  const frame = frameOf(view)
  const { top, rows } = frame
  const place = y - top
  if (frame.lanes === "chart" && place < 0 && place >= -1 - frame.laneHeight)
    return layOut(toColumn(view, chartColumns(view, frame)[x - MARGIN - LANE_LABEL]))
  if (place < 0 || place >= rows.height || isOverReader(view, x, y)) return view
  if (view.pane.kind !== "tree") return listMoved(view, (index) => listedAt(view, place) ?? index)
  const index = view.cursor.top + place
  const item = view.outline.items[index]
  if (!item) return view
  return layOut(index === view.cursor.index && item.open !== undefined ? toggleFold(view) : movedTo(view, index))
}

export function wheel(view: View, direction: 1 | -1, x: number, y: number): View {
  if (isOverReader(view, x, y)) return readerScrolled(view, direction * WHEEL_LINES) ?? view
  if (view.pane.kind === "stretch") return stretchMoved(view, direction)
  if (view.pane.kind !== "tree") return listMoved(view, (index) => index + direction)
  return layOut(scrolledBy(view, direction * WHEEL_LINES))
}

/** The transcripts to load, the most urgent first, each with the message after which it is needed. */
export function wantedSessions({ snapshot, outline, cursor, height }: View): ReadonlyMap<string, Key | null> {
  const wanted = new Map(outline.wanted)
  for (const { row } of outline.items.slice(cursor.top, cursor.top + height)) {
    if (row.kind === "call" && row.call.child) wanted.set(row.call.child, null)
    if (row.kind === "branch" && row.node.parent && !row.node.deleted) wanted.set(row.node.session, row.node.from)
  }
  // Where the host gives no total, the tree's spend has to be added up from every session's own messages.
  for (const { session, from, deleted } of branchNodesOf(snapshot).values()) {
    if (!deleted && snapshot.infos.get(session)?.cost === undefined) wanted.set(session, from)
  }
  wanted.delete(snapshot.current)
  return wanted
}

/** The turns and branches on show, whose changes to files are wanted. */
export const wantedChanges = ({ outline, cursor, height }: View): ChangesOf[] =>
  outline.items.slice(cursor.top, cursor.top + height).flatMap((item) => countedAt(item) ?? [])
