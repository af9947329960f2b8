import {
  type Entry,
  endOf,
  formatDuration,
  IDLE_MS,
  isStep,
  type Key,
  type ModelRef,
  memoized,
  sameModel,
  startsTurn,
} from "../../core/index.ts"
import type { Role } from "../terminal/line.ts"
import type { Filter } from "./filter.ts"
import { durationOf, type HistoryRow, hasFailed, turnsOf } from "./row.ts"

export type Scale = "duration" | "turns"

export const LANES = ["Input", "Model", "Tools"] as const
export type Lane = (typeof LANES)[number]

/** Something on the strip, `width` cells from `x` on. */
export type Mark = { readonly x: number; readonly width: number } & (
  | { readonly kind: "pill"; readonly lane: Lane; readonly role: Role }
  | { readonly kind: "rule"; readonly modelSwitch: boolean }
  | { readonly kind: "idle"; readonly text: string }
)

/** The whole timeline, laid out with no right edge. The screen draws a window of it. */
export interface Strip {
  /** From left to right. */
  readonly marks: readonly Mark[]
  readonly length: number
  /** By row: the cells of its events. */
  readonly cells: ReadonlyMap<Key, Extent>
  /** Where the failures are. */
  readonly errors: readonly number[]
  /** The time that one cell stands for, on the duration scale. */
  readonly cellMs: number
}

export interface Extent {
  readonly start: number
  readonly end: number
}

export const stripOf = memoized((entries: readonly Entry[], filter: Filter, scale: Scale): Strip => {
  const turns = turnsOf(entries)
  const cellMs = scale === "duration" ? cellTime(turns.flatMap((turn) => turn.rows)) : Number.POSITIVE_INFINITY
  const marks: Mark[] = []
  const cells = new Map<Key, Extent>()
  const errors: number[] = []
  let x = 0
  const add = (mark: Mark) => {
    marks.push(mark)
    x += mark.width + 1
  }
  const pill = (lane: Lane, role: Role, ms = 0) =>
    add({ kind: "pill", x, width: Math.max(1, Math.round(ms / cellMs)), lane, role })

  let model: ModelRef | undefined
  let ended: number | undefined
  for (const turn of turns) {
    const answerer = turn.entries.find(isStep)?.model
    if (x > 0) add({ kind: "rule", x, width: 1, modelSwitch: !!model && !!answerer && !sameModel(model, answerer) })
    model = turn.entries.findLast(isStep)?.model ?? model
    for (const row of turn.rows) {
      const { entry } = row
      if (entry.kind === "copy" || row.kind === "part") continue
      if (row.kind === "message" && ended !== undefined && entry.created - ended >= IDLE_MS) {
        const text = `┄${formatDuration(entry.created - ended)}┄`
        add({ kind: "idle", x, width: text.length, text })
      }
      ended = endOf(entry)
      const start = x
      if (hasFailed(row)) errors.push(x)
      if (row.kind === "call") {
        if (filter !== "no-tools" && filter !== "user-only")
          pill("Tools", hasFailed(row) ? "error" : "warning", durationOf(row))
      } else if (entry.kind === "step") {
        // A minute of thinking is a thing that happened, so no filter takes it out.
        const thought = entry.reasoningTime ? entry.reasoningTime.end - entry.reasoningTime.start : 0
        if (entry.reasoning) pill("Model", "info", thought)
        if (filter !== "tools-only" && filter !== "user-only")
          pill("Model", hasFailed(row) ? "error" : "secondary", (durationOf(row) ?? 0) - thought)
      } else if (filter !== "tools-only") pill("Input", startsTurn(entry) ? "success" : "muted")
      cells.set(row.id, { start, end: Math.max(start, x - 1) })
    }
  }
  return { marks, length: Math.max(0, x - 1), cells, errors, cellMs }
})

const CELL_TIMES = [50, 100, 200, 500, 1000, 2000, 5000, 10_000, 30_000, 60_000, 300_000]

/** About two cells for an average event, in round steps so that the strip holds still while a reply streams. */
function cellTime(rows: readonly HistoryRow[]): number {
  const mean = rows.reduce((sum, row) => sum + (durationOf(row) ?? 0), 0) / Math.max(1, rows.length)
  return CELL_TIMES.find((ms) => ms * 2 >= mean) ?? mean / 2
}

/** The window stays where it is until the cursor's event nears an edge, and then moves by a third of its width. */
export function windowStart(strip: Strip, focus: Extent | undefined, start: number | undefined, width: number): number {
  const last = Math.max(0, strip.length - width)
  let at = start ?? last
  if (focus) {
    const margin = Math.floor(width / 8)
    const chunk = Math.max(1, Math.floor(width / 3))
    const over = Math.min(focus.end, focus.start + width - 2 * margin - chunk) - (at + width - margin)
    if (over > 0) at += Math.ceil(over / chunk) * chunk
    const under = at + margin - focus.start
    if (under > 0) at -= Math.ceil(under / chunk) * chunk
  }
  return Math.max(0, Math.min(at, last))
}
