import { type Edit, startOf, totalFreed } from "./edit.ts"
import { type Entry, isStep } from "./entry.ts"
import { type Key, momentOf } from "./key.ts"
import type { Model } from "./model.ts"
import { entryTokens } from "./tokens.ts"

/** What a token costs, against plain input, when it is read from the cache and when it is written to it. */
export interface CacheRates {
  readonly read: number
  readonly write: number
}

const TYPICAL: CacheRates = { read: 0.1, write: 1.25 }

/** A provider that lists no write price charges plain input for it. One that lists no cache price has no cache. */
export function cacheRates(model: Model | undefined): CacheRates {
  if (!model?.prices?.input) return TYPICAL
  const { input, cacheRead, cacheWrite } = model.prices
  return { read: cacheRead / input || 1, write: cacheWrite / input || 1 }
}

export interface EditPrice {
  readonly freed: number
  /** Tokens after the first change, which the provider has to cache again. */
  readonly rewritten: number
  /** Requests until the smaller prompt has paid for that. Infinite if nothing is freed. */
  readonly paysBackAfter: number
}

/** The price of making new edits to a request, given as it is sent now. */
export function priceOf(sent: readonly Entry[], edits: readonly Edit[], model: Model | undefined): EditPrice {
  const freed = totalFreed(edits)
  const start = edits.reduce((first, edit) => Math.min(first, momentOf(startOf(edit))), Number.POSITIVE_INFINITY)
  const first = sent.findIndex((entry) => isStored(entry) && entry.created + 1 > start)
  let after = 0
  for (const entry of first < 0 ? [] : sent.slice(first)) after += entryTokens(entry)
  const rewritten = Math.max(0, after - freed)
  return { freed, rewritten, paysBackAfter: paybackAfter(freed, rewritten, model) }
}

export function paybackAfter(freed: number, rewritten: number, model: Model | undefined): number {
  const { read, write } = cacheRates(model)
  return freed > 0 ? Math.max(1, Math.ceil(((write - read) * rewritten) / (read * freed))) : Number.POSITIVE_INFINITY
}

const isStored = (entry: Entry) => entry.kind === "user" || entry.kind === "step"

/** A session's own messages: those after the anchor that it was forked at. */
export function entriesAfter(entries: readonly Entry[], anchor: Key | null | undefined): readonly Entry[] {
  if (!anchor) return entries
  const at = entries.findLastIndex((entry) => entry.key === anchor)
  if (at >= 0) return entries.slice(at + 1)
  const moment = momentOf(anchor)
  return entries.slice(entries.findLastIndex((entry) => entry.kind !== "copy" && momentOf(entry.key) <= moment) + 1)
}

/** Dollars, as the host priced them. */
export const spendOf = (entries: readonly Entry[]): number =>
  entries.reduce((sum, entry) => sum + (isStep(entry) || entry.kind === "compaction" ? entry.cost : 0), 0)
