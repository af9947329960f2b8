import { type Bill, billOf, type CacheMiss, endOf, isStep, memoized, type Session } from "../../core/index.ts"
import { type Filter, passes } from "./filter.ts"
import {
  durationOf,
  foldedTurn,
  type HistoryRow,
  hasFailed,
  headsTurn,
  type Item,
  storedTokens,
  type Turn,
} from "./row.ts"
import { sentTokens, visibilityOf } from "./visibility.ts"

export const BIG_TOKENS = 10_000

/** The figures and flags of a row or, for a folded turn, of all the rows that it stands for. */
export interface Digest {
  /** Rows that a fold hides. */
  readonly folded: number
  readonly stored: number
  readonly sent: number
  readonly ms: number | undefined
  readonly failed: number
  readonly big: number
  readonly cropped: number
  readonly pinned: number
  readonly misses: readonly CacheMiss[]
  /** Of the turn that it heads, or of the step that it speaks for. */
  readonly bill: Bill | undefined
}

export function digestOf(item: Item<HistoryRow>, filter: Filter): Digest {
  const { row, scope } = item
  const { session } = scope
  const turn = foldedTurn(item)
  if (turn) return turnDigest(turn, session, filter)
  // A step with no words has no row, so its first call shows what happened to its request.
  const speaksForStep =
    row.kind === "call" && row.entry.calls[0] === row.call && !passes(filter, stepRow(row), session.tree.labels)
  const miss = row.kind === "message" || speaksForStep ? session.cacheMisses.get(row.entry.key) : undefined
  const billed = headsTurn(item) ? item.turn?.entries : (row.kind === "message" || speaksForStep) && [row.entry]
  return {
    ...sum([row], session),
    bill: billed ? billOf(billed) : undefined,
    folded: 0,
    ms: durationOf(row),
    misses: miss ? [miss] : [],
  }
}

const stepRow = ({ entry, order }: HistoryRow): HistoryRow => ({ kind: "message", id: entry.key, order, entry })

const turnDigest = memoized(({ rows, entries, head }: Turn, session: Session, filter: Filter): Digest => {
  const last = entries.findLast(isStep)
  return {
    ...sum(rows, session),
    bill: billOf(entries),
    folded: rows.filter((row) => row !== head && passes(filter, row, session.tree.labels)).length,
    ms: last && head && endOf(last) - head.entry.created,
    misses: entries.flatMap((entry) => session.cacheMisses.get(entry.key) ?? []),
  }
})

function sum(rows: readonly HistoryRow[], session: Session) {
  const total = { stored: 0, sent: 0, failed: 0, big: 0, cropped: 0, pinned: 0 }
  for (const row of rows) {
    const visibility = visibilityOf(session, row)
    const stored = storedTokens(row)
    total.stored += stored
    total.sent += sentTokens(row, visibility)
    if (hasFailed(row)) total.failed++
    if (stored >= BIG_TOKENS && visibility.state === "whole") total.big++
    const isCounted =
      row.kind === "part" ? visibility.state === "stubbed" : row.kind === "call" || row.entry.kind === "user"
    if (visibility.by && (isCounted || rows.length === 1)) total.cropped++
    if (session.resolved.pins.has(row.id)) total.pinned++
  }
  return total
}
