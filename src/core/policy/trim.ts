// When the rules hide what they could. An edit makes the provider cache the prompt again, so mostly the answer is not yet.
import { CacheState } from "../analysis/cache.ts"
import { type EditPrice, priceAt } from "../analysis/price.ts"
import { refetchesIn } from "../analysis/refetches.ts"
import { isNearCompaction } from "../analysis/size.ts"
import { type Edit, type EditId, totalFreed } from "../journal/edit.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import type { Session } from "../session.ts"
import { callsOf } from "../transcript/call.ts"
import { type Entry, isStep } from "../transcript/entry.ts"
import { entryTokens } from "../transcript/tokens.ts"
import { bestInterval, compactionIsCheaper, growthOf, horizonOf, risksEndingBehind } from "./forecast.ts"
import { type Cut, cutEdits, newestStepsFrom, proposeCuts, totalOf } from "./trim-cuts.ts"

/** Of the request. Even where a batch costs nothing, a smaller one is not worth a row in the tree. */
const SMALLEST_BATCH = 0.03
/** A batch that is meant to hold off a compaction has to free this share of the ceiling. */
const RESCUE_SHARE = 0.1

/** A batch is taken back when so many steps in a row fetch again, within so many messages of it. */
const REGRET = { steps: 3, within: 30 }
/** Messages without a batch after one was taken back. */
const PAUSE = 100

export interface TrimMoment {
  readonly canRecall: boolean
  /** False when the next chance to trim is not the next request. */
  readonly canWait: boolean
  readonly now: number
}

export interface Batch {
  readonly edits: Edit[]
  readonly rewritten: number
}

/** What to trim before this request, if anything. */
export function planTrim(session: Session, { canRecall, canWait, now }: TrimMoment): Batch | undefined {
  const { sent, budget, options, model } = session
  const { keepSteps } = options.strategies.trim
  const size = session.size.tokens
  const cache = new CacheState(session, session.tariff, now)
  const priced = (cuts: readonly Cut[]) => priceAt(cache, size, cuts[0]?.place ?? 0, totalOf(cuts))
  const batchOf = (cuts: readonly Cut[]) =>
    cuts.length > 0 ? { edits: cutEdits(session, cuts), rewritten: priced(cuts).rewritten } : undefined
  const propose = () => proposeCuts(session, { keepSteps, canRecall })

  // A request that does not fit is refused, so then even the newer steps have to go.
  if (size > budget.window) {
    const cuts = propose()
    const fits = size - totalOf(cuts) <= budget.window
    return batchOf(fits ? cuts : proposeCuts(session, { keepSteps: 1, canRecall, takesWorkingSet: true }))
  }

  const [horizon, growth] = [horizonOf(session), growthOf(session)]
  const intervalOf = ({ cost, saving, freed }: EditPrice) => bestInterval(cost, saving / freed, growth)
  const gainAt = (place: number, freed: number) => {
    if (freed < size * SMALLEST_BATCH) return 0
    const price = priceAt(cache, size, place, freed)
    // At the best interval, a batch pays back halfway to the next.
    const isRipe = price.saving * Math.max(1, intervalOf(price) / 2) > price.cost
    return isRipe ? price.saving * horizon - price.cost : 0
  }
  const isUrgent = model?.compactsAt !== undefined && isNearCompaction(size, budget)
  const newest = newestStepsFrom(sent, keepSteps)
  // On most requests not even every old step would pay, and then nothing needs planning.
  const everything = sent.slice(0, newest).map((entry, place) => ({ place, freed: mostFreed(entry) }))
  if (!isUrgent && (bestSuffix(everything, gainAt).length === 0 || isPaused(session))) return undefined

  const cuts = propose()
  const chosen = isUrgent && totalOf(cuts) >= budget.ceiling * RESCUE_SHARE ? cuts : bestSuffix(cuts, gainAt)
  if (chosen.length === 0) return undefined
  const price = priced(chosen)
  if (canWait && !isUrgent && price.cost > 0) {
    const { read, write } = cache.tariff.ratesAt(size)
    const worth = 2 * (write - read) + read * intervalOf(price)
    if (paysBetterLater(sent.slice(newest, -1), growth, worth / price.saving)) return undefined
  }
  return risksEndingBehind(session, price) || compactionIsCheaper(session, price, growth) ? undefined : batchOf(chosen)
}

/** The edits of the last batch, if the model is busy getting back what they hid and there is room for all of it. */
export function regrettedTrim(session: Session): EditId[] {
  const { window, edits, journal, windowIndex, size, budget } = session
  const line = edits.findLast((applied) => applied.line.type === "trim.applied")?.line
  const since = window.length - (windowIndex.indexOf(line?.data.tip ?? null) ?? Number.NEGATIVE_INFINITY)
  const last = window.slice(-REGRET.steps)
  if (!line || since > REGRET.within || since <= REGRET.steps) return []
  const refetches = refetchesIn(session, REGRET.steps)
  if (!last.every((entry) => callsOf([entry]).some(({ key }) => refetches.has(key)))) return []
  const batch = journal.editsOf(line.id).filter((applied) => applied.active)
  const restored = size.tokens + totalFreed(batch.map(({ edit }) => edit))
  return isNearCompaction(restored, budget) ? [] : batch.map(({ id }) => id)
}

function isPaused({ edits, window }: Session): boolean {
  const since = (window.at(-PAUSE) ?? window[0])?.created ?? 0
  const isTakenBack = ({ active, line, switches }: SessionEdit) =>
    !active && line.type === "trim.applied" && (switches.at(-1) ?? 0) >= since
  // The user who restores one result of a batch has not refused the rest.
  const line = edits.findLast(isTakenBack)?.line
  return line !== undefined && !edits.some((applied) => applied.line === line && applied.active)
}

const mostFreed = (entry: Entry): number => (isStep(entry) && entry.calls.length > 0 ? entryTokens(entry) : 0)

/** The newest cuts that gain most when made together. Where a prefix stays cached, the oldest may not be worth it. */
function bestSuffix<One extends Pick<Cut, "place" | "freed">>(
  cuts: readonly One[],
  gainAt: (place: number, freed: number) => number,
): One[] {
  let best = { gain: 0, from: cuts.length }
  let freed = 0
  for (let from = cuts.length - 1; from >= 0; from--) {
    const cut = cuts[from] as One
    freed += cut.freed
    const gain = gainAt(cut.place, freed)
    if (gain > best.gain) best = { gain, from }
  }
  return cuts.slice(best.from)
}

/**
 * The kept steps are the next to be trimmed, so their sizes are known. If a large one is about to come of age, a batch
 * now would cache it again, carry it, and bring the next batch forward. A token of it is worth `requests` of waiting.
 */
function paysBetterLater(kept: readonly Entry[], growth: number, requests: number): boolean {
  let excess = 0
  return kept.filter(isStep).some((step, place) => {
    excess += mostFreed(step) - growth
    return excess * requests > place + 1
  })
}
