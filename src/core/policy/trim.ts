import type { CacheRates } from "../analysis/price.ts"
import type { Edit } from "../journal/edit.ts"
import type { Projection } from "../projection/projection.ts"
import type { Entry } from "../transcript/entry.ts"
import { entryTokens } from "../transcript/tokens.ts"
import { type CallTest, pinnedKeys } from "./protection.ts"
import { type Cut, cutEdits, cutOf } from "./trim-cuts.ts"

/** How many more requests a session is expected to make. A batch has to pay back within them. */
const HORIZON = 20

export interface TrimPolicy {
  readonly keepSteps: number
  readonly rates: CacheRates
  readonly canStub: CallTest
  /** Without `recall`, a step's calls have to stay so that they can be made again. */
  readonly canRecall: boolean
  /** False when the next chance to trim is not the next request. */
  readonly canWait: boolean
  /** Set when compaction is near: a batch that frees this much is worth it at any price. */
  readonly rescue?: number
}

/** The newest `count` cuts, made at once. `rewritten` is what stays behind them and has to be cached again. */
interface Batch {
  readonly count: number
  readonly freed: number
  readonly rewritten: number
}

/**
 * What to trim now. Usually nothing: an edit makes the provider cache everything after it again, so old steps are cut
 * in a batch, and only when that pays back and would not pay better a few steps later.
 */
export function planTrim(projection: Projection, policy: TrimPolicy): Edit[] {
  const { sent } = projection
  const { keepSteps, rates, canStub, canWait, rescue } = policy
  const gainOf = ({ freed, rewritten }: Batch) => rates.read * freed * HORIZON - (rates.write - rates.read) * rewritten
  const pinned = pinnedKeys(projection)
  const cuts: Cut[] = []
  /** What each of the kept steps will free, the next to come of age first. */
  const coming: number[] = []
  let best: Batch = { count: 0, freed: 0, rewritten: 0 }
  let uncached = 0
  let behind = 0
  let freed = 0
  for (let index = sent.length - 1; index >= 0; index--) {
    const entry = sent[index] as Entry
    // The newest step is not in the cache yet, so it costs the same either way.
    if (coming.length === 0) uncached += entryTokens(entry)
    else behind += entryTokens(entry)
    if (entry.kind !== "step") continue
    const cut = cutOf(entry, canStub, (step) => !policy.canRecall || pinned.has(step.key))
    if (coming.length < keepSteps) coming.unshift(cut?.freed ?? 0)
    else if (cut) {
      freed += cut.freed
      const batch = { count: cuts.push(cut), freed, rewritten: behind - freed }
      if (gainOf(batch) > gainOf(best)) best = batch
    }
  }
  if (rescue !== undefined && freed >= rescue) return cutEdits(projection, cuts.reverse())
  if (best.count === 0 || (canWait && paysBetterLater(best, coming, uncached, rates))) return []
  return cutEdits(projection, cuts.slice(0, best.count).reverse())
}

/**
 * The kept steps are the next to be trimmed, so their sizes are known. If a large one is about to come of age, a batch
 * now would pay to cache it again, and then either carry it or break the cache a second time.
 */
function paysBetterLater(batch: Batch, coming: readonly number[], uncached: number, rates: CacheRates): boolean {
  const premium = rates.write - rates.read
  let more = 0
  return coming.slice(0, -1).some((freed, place) => {
    const wait = place + 1
    more += freed
    const carried = rates.read * more * Math.max(0, HORIZON - wait)
    const spared = premium * more + Math.min(carried, premium * (batch.rewritten - more))
    return spared > rates.read * batch.freed * wait + premium * uncached
  })
}
