import { type Edit, totalFreed } from "../journal/edit.ts"
import type { Session } from "../session.ts"
import { type Entry, isStep } from "../transcript/entry.ts"
import { CacheState } from "./cache.ts"
import { promptCost, type Tariff } from "./tariff.ts"

/** `cost` and `saving` are in tokens at the plain input price. */
export interface EditPrice {
  readonly freed: number
  /** Tokens that stay, and that the provider has to cache again. */
  readonly rewritten: number
  /** What that adds to the next request. */
  readonly cost: number
  /** What each request saves, the next one included. */
  readonly saving: number
  /** Requests until the saving has met the cost. Infinite if nothing is freed. */
  readonly paysBackAfter: number
}

/** The price of making new edits to a session's next request. */
export function priceOf(session: Session, edits: readonly Edit[], now = Date.now()): EditPrice {
  const cache = new CacheState(session, session.tariff, now)
  return priceAt(cache, session.size.tokens, cache.placeOf(edits), totalFreed(edits))
}

/** The price of freeing tokens from a request of `size` tokens, the first of them at this place. */
export function priceAt(cache: CacheState, size: number, place: number, freed: number): EditPrice {
  const { tariff } = cache
  const rewritten = Math.max(0, cache.held - cache.heldAfterChangeAt(place) - Math.min(freed, cache.heldFrom(place)))
  const { read, write } = tariff.ratesAt(size - freed)
  const cost = (write - read) * rewritten
  const saving = promptCost(tariff, Math.max(size, freed)) - promptCost(tariff, Math.max(0, size - freed))
  return { freed, rewritten, cost, saving, paysBackAfter: requestsToPay(cost, saving) }
}

/** For an edit that was made earlier, from the figures in its line. */
export function paybackAfter(freed: number, rewritten: number, tariff: Tariff): number {
  const { read, write } = tariff.ratesAt(rewritten)
  return requestsToPay((write - read) * rewritten, read * freed)
}

const requestsToPay = (cost: number, saving: number): number =>
  saving > 0 ? Math.max(1, Math.ceil(cost / saving)) : Number.POSITIVE_INFINITY

/** Dollars, as the host priced them. */
export const spendOf = (entries: readonly Entry[]): number =>
  entries.reduce((sum, entry) => sum + (isStep(entry) || entry.kind === "compaction" ? entry.cost : 0), 0)
