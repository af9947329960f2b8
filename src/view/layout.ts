import { type Outline, outlineOf } from "./outline/outline.ts"
import { foldedTurn, type Item, isHistory } from "./outline/row.ts"
import { type Extent, type Strip, stripOf, windowStart } from "./outline/strip.ts"
import { type Cursor, clamp, itemAt, type View } from "./state.ts"
import { frameOf, stripWidth } from "./terminal/frame.ts"

/** The columns of a row that an opened record's text cannot use. */
const PROSE_CHROME = 5
const SCROLL_OFF = 2

/** Brings what is derived into line after any change: the outline, the cursor in it, and both windows. */
export function layOut(view: View): View {
  const frame = frameOf(view)
  const marking = view.mode.kind === "search" ? view.shape.marking : view.mode.kind === "crop"
  const shape = marking === view.shape.marking ? view.shape : { ...view.shape, marking }
  const outline = outlineOf(view.snapshot, shape, frame.rows.width - PROSE_CHROME)

  const { cursor } = view
  const index = outline === view.outline ? cursor.index : relocate(cursor, outline)
  // A row that a fold or a filter has moved in the list stays where it is on the screen.
  const top = scrolled(cursor.top + index - cursor.index, index, frame.rows.height, outline.items.length)
  const on = cursor.following ? outline.items[index] : cursor.on
  const reader = outline.items[index]?.row.id === itemAt(view)?.row.id ? view.reader : rewound(view.reader)
  const placed = { ...view, shape, outline, reader, cursor: { ...cursor, index, top, on } }

  const strip = frame.lanes === "pills" ? stripIn(placed) : undefined
  if (!strip) return placed
  const start = cursor.following
    ? windowStart(strip, undefined, undefined, stripWidth(frame))
    : windowStart(strip, focusOn(strip, placed), view.lanes.start, stripWidth(frame))
  return { ...placed, lanes: { ...view.lanes, start } }
}

/** The inspector starts each row at its top. */
const rewound = (reader: View["reader"]): View["reader"] => (reader.kind === "help" ? reader : { ...reader, offset: 0 })

/** The cursor's own row or, if that is hidden, the nearest one before it in its session. */
function relocate({ on, following }: Cursor, { items, tip }: Outline): number {
  if (following || !on) return Math.min(tip, Math.max(0, items.length - 1))
  const same = items.findIndex((item) => item.row.id === on.row.id && item.scope.owner === on.scope.owner)
  if (same >= 0) return same
  // A line of an opened trim goes once it is restored, and the next takes its place.
  const hidden = on.row.kind === "prose" ? on.row.hides?.row : undefined
  const next = hidden
    ? items.findIndex(
        ({ row }) => row.kind === "prose" && row.order === on.row.order && (row.hides?.row.order ?? 0) >= hidden.order,
      )
    : -1
  if (next >= 0) return next
  const isBeside = ({ row, scope }: Item) => row.kind !== "branch" && scope.owner === on.scope.owner
  const before = items.findLastIndex((item) => isBeside(item) && item.row.order <= on.row.order)
  const after = before < 0 ? items.findIndex(isBeside) : before
  return after < 0 ? Math.max(0, items.length - 1) : after
}

function scrolled(top: number, index: number, height: number, count: number): number {
  const off = scrollOff(height)
  return clamp(clamp(top, index + off + 1 - height, index - off), 0, count - height)
}

/** Rows kept between the cursor and an edge. */
export const scrollOff = (height: number): number => Math.min(SCROLL_OFF, Math.floor((height - 1) / 2))

export const stripIn = ({ session, shape, lanes }: View): Strip | undefined =>
  lanes.scale === "off" || lanes.scale === "context"
    ? undefined
    : stripOf(session.transcript, shape.filter, lanes.scale)

/** The cells of the cursor's event, or of every event in its folded turn. */
export function focusOn({ cells }: Strip, view: View): Extent | undefined {
  const item = itemAt(view)
  if (item?.scope.side !== "path" || !isHistory(item.row)) return undefined
  const first = cells.get(item.row.kind === "part" ? item.row.entry.key : item.row.id)
  const lastRow = foldedTurn(item)?.rows.findLast((row) => row.entry.kind !== "copy" && row.kind !== "part")
  return first && { start: first.start, end: ((lastRow && cells.get(lastRow.id)) || first).end }
}

/** Puts the cursor on a row. Landing on the newest one makes it follow again. */
export function movedTo(view: View, place: number, top = view.cursor.top): View {
  const { items, tip } = view.outline
  const index = clamp(place, 0, items.length - 1)
  const following = index === tip && view.mode.kind === "browse" && view.shape.query === ""
  const reader = index === view.cursor.index ? view.reader : rewound(view.reader)
  return { ...view, reader, cursor: { index, top, on: items[index] ?? view.cursor.on, following } }
}

/** Keeps the cursor on its row through a change that the user has asked for. */
export const anchored = (view: View, on = itemAt(view)): View => ({
  ...view,
  cursor: { ...view.cursor, on: on ?? view.cursor.on, following: false },
})
