import { type Edit, startOf, totalFreed } from "../journal/edit.ts"
import type { Model } from "../model.ts"
import { type Entry, isStep } from "../transcript/entry.ts"
import { orderOf } from "../transcript/key.ts"
import { entryTokens } from "../transcript/tokens.ts"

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
  const start = edits.reduce((first, edit) => Math.min(first, orderOf(startOf(edit))), Number.POSITIVE_INFINITY)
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

/** Dollars, as the host priced them. */
export const spendOf = (entries: readonly Entry[]): number =>
  entries.reduce((sum, entry) => sum + (isStep(entry) || entry.kind === "compaction" ? entry.cost : 0), 0)
