import { type CacheMiss, endOf, isStep, memoized, type Session } from "../../core/index.ts"
import { type Filter, passes } from "./filter.ts"
import { durationOf, foldedTurn, type HistoryRow, hasFailed, type Item, storedTokens, type Turn } from "./row.ts"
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
  return { ...sum([row], session), folded: 0, ms: durationOf(row), misses: miss ? [miss] : [] }
}

const stepRow = ({ entry, order }: HistoryRow): HistoryRow => ({ kind: "message", id: entry.key, order, entry })

const turnDigest = memoized(({ rows, entries, head }: Turn, session: Session, filter: Filter): Digest => {
  const last = entries.findLast(isStep)
  return {
    ...sum(rows, session),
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
    if (visibility.by && (row.kind === "call" || row.entry.kind === "user" || rows.length === 1)) total.cropped++
    if (session.resolved.pins.has(row.id)) total.pinned++
  }
  return total
}
