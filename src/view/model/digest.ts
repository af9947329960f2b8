import type { Context } from "../../core/context.ts"
import { startsTurn } from "../../core/entry.ts"
import type { Key } from "../../core/key.ts"
import { entriesAfter } from "../../core/price.ts"
import type { Scene } from "../../core/scene.ts"
import { totalTokens } from "../../core/tokens.ts"
import { type CacheMiss, cacheMissesOf } from "./cache-misses.ts"
import { derived } from "./derived.ts"
import { transcriptOf } from "./family.ts"
import { type Filter, passes } from "./filter.ts"
import { durationOf, endOf, foldedTurn, type HistoryRow, hasFailed, type Item, storedTokens, type Turn } from "./row.ts"
import { sentTokens, standingOf } from "./standing.ts"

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

export function digestOf(scene: Scene, item: Item<HistoryRow>, filter: Filter): Digest {
  const { context, side, session } = item.strand
  const misses = cacheMissesOf(transcriptOf(scene, side === "path" ? undefined : session), context.edits)
  const turn = foldedTurn(item)
  if (turn) return turnDigest(turn, context, misses, filter, scene.tree.labels)
  const { row } = item
  // A step with no words has no row, so its first call shows what happened to its request.
  const speaksForStep =
    row.kind === "call" && row.entry.calls[0] === row.call && !passes(filter, stepRow(row), scene.tree.labels)
  const miss = row.kind === "message" || speaksForStep ? misses.get(row.entry.key) : undefined
  return { ...sum([row], context), folded: 0, ms: durationOf(row), misses: miss ? [miss] : [] }
}

const stepRow = ({ entry, moment }: HistoryRow): HistoryRow => ({ kind: "message", id: entry.key, moment, entry })

const turnDigest = derived(
  (
    { rows, entries, head }: Turn,
    context: Context,
    misses: Misses,
    filter: Filter,
    labels: Scene["tree"]["labels"],
  ): Digest => {
    const last = entries.findLast((entry) => entry.kind === "step")
    return {
      ...sum(rows, context),
      folded: rows.filter((row) => row !== head && passes(filter, row, labels)).length,
      ms: last && head && endOf(last) - head.entry.created,
      misses: entries.flatMap((entry) => misses.get(entry.key) ?? []),
    }
  },
)

function sum(rows: readonly HistoryRow[], context: Context) {
  const total = { stored: 0, sent: 0, failed: 0, big: 0, cropped: 0, pinned: 0 }
  for (const row of rows) {
    const standing = standingOf(context, row)
    const stored = storedTokens(row)
    total.stored += stored
    total.sent += sentTokens(row, standing)
    if (hasFailed(row)) total.failed++
    if (stored >= BIG_TOKENS && standing.state === "whole") total.big++
    if (standing.by && (row.kind === "call" || row.entry.kind === "user" || rows.length === 1)) total.cropped++
    if (context.layout.pins.has(row.id)) total.pinned++
  }
  return total
}

/** The size of what a session has added since `from`. */
export const ownSize = derived((entries: Context["window"], from: Key | null) => {
  const own = entriesAfter(entries, from)
  return { turns: own.filter(startsTurn).length, tokens: totalTokens(own) }
})
