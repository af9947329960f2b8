import {
  type CacheMiss,
  endOf,
  entriesAfter,
  type Key,
  memoized,
  type Projection,
  startsTurn,
  type TreeSnapshot,
  totalTokens,
} from "../../core/index.ts"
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

type Misses = ReadonlyMap<Key, CacheMiss>

export function digestOf(snapshot: TreeSnapshot, item: Item<HistoryRow>, filter: Filter): Digest {
  const { projection } = item.scope
  const misses = projection.cacheMisses
  const turn = foldedTurn(item)
  if (turn) return turnDigest(turn, projection, misses, filter, snapshot.tree.labels)
  const { row } = item
  // A step with no words has no row, so its first call shows what happened to its request.
  const speaksForStep =
    row.kind === "call" && row.entry.calls[0] === row.call && !passes(filter, stepRow(row), snapshot.tree.labels)
  const miss = row.kind === "message" || speaksForStep ? misses.get(row.entry.key) : undefined
  return { ...sum([row], projection), folded: 0, ms: durationOf(row), misses: miss ? [miss] : [] }
}

const stepRow = ({ entry, order }: HistoryRow): HistoryRow => ({ kind: "message", id: entry.key, order, entry })

const turnDigest = memoized(
  (
    { rows, entries, head }: Turn,
    projection: Projection,
    misses: Misses,
    filter: Filter,
    labels: TreeSnapshot["tree"]["labels"],
  ): Digest => {
    const last = entries.findLast((entry) => entry.kind === "step")
    return {
      ...sum(rows, projection),
      folded: rows.filter((row) => row !== head && passes(filter, row, labels)).length,
      ms: last && head && endOf(last) - head.entry.created,
      misses: entries.flatMap((entry) => misses.get(entry.key) ?? []),
    }
  },
)

function sum(rows: readonly HistoryRow[], projection: Projection) {
  const total = { stored: 0, sent: 0, failed: 0, big: 0, cropped: 0, pinned: 0 }
  for (const row of rows) {
    const visibility = visibilityOf(projection, row)
    const stored = storedTokens(row)
    total.stored += stored
    total.sent += sentTokens(row, visibility)
    if (hasFailed(row)) total.failed++
    if (stored >= BIG_TOKENS && visibility.state === "whole") total.big++
    if (visibility.by && (row.kind === "call" || row.entry.kind === "user" || rows.length === 1)) total.cropped++
    if (projection.resolved.pins.has(row.id)) total.pinned++
  }
  return total
}

/** The size of what a session has added since `from`. */
export const ownSize = memoized((entries: Projection["window"], from: Key | null) => {
  const own = entriesAfter(entries, from)
  return { turns: own.filter(startsTurn).length, tokens: totalTokens(own) }
})
