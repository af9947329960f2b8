// When the rules hide what they could. An edit makes the provider cache the prompt again, so usually the answer is not yet.
import { CacheState } from "../analysis/cache.ts"
import { type EditPrice, priceAt } from "../analysis/price.ts"
import type { Edit } from "../journal/edit.ts"
import type { Session } from "../session.ts"
import { entryTokens } from "../transcript/tokens.ts"
import { T } from "../tune.ts"
import { bestInterval, growthOf, horizonOf, risksLoss } from "./forecast.ts"
import { type Cut, cutEdits, newestStepsFrom, proposeCuts } from "./trim-cuts.ts"
import { isNearCompaction } from "../analysis/size.ts"

/** Of the request. Even where a batch costs nothing, a smaller one is not worth a row in the tree. */
const SMALLEST_BATCH = 0.03
/** A batch that is meant to hold off a compaction has to free this share of the ceiling. */
const RESCUE_SHARE = 0.1

export interface Batch {
  readonly edits: Edit[]
  readonly rewritten: number
}

/** What to trim before this request, if anything. */
export function planTrim(session: Session, canRecall: boolean, now: number): Batch | undefined {
  const { sent, budget, options, model } = session
  const { keepSteps } = options.strategies.trim
  const size = session.size.tokens
  const cache = new CacheState(session, session.tariff, now)
  const priced = (cuts: readonly Cut[]) => priceAt(cache, size, cuts[0]?.place ?? 0, totalOf(cuts))
  const batchOf = (cuts: readonly Cut[]) =>
    cuts.length > 0 ? { edits: cutEdits(session, cuts), rewritten: priced(cuts).rewritten } : undefined

  // A request that does not fit is refused, so then even the newer steps have to go.
  if (size > budget.window) {
    const usual = proposeCuts(session, { keepSteps, canRecall })
    const fits = size - totalOf(usual) <= budget.window
    return batchOf(fits ? usual : proposeCuts(session, { keepSteps: 1, canRecall, takesWorkingSet: true }))
  }

  const [horizon, growth] = [horizonOf(session), growthOf(session)]
  const gainOf = (price: EditPrice) => {
    const requests = Math.min(horizon, Math.max(1, (bestInterval(price, growth) / 2) * (T.eoq ?? 1)))
    return price.freed < size * SMALLEST_BATCH ? 0 : price.saving * requests - price.cost
  }
  const isUrgent = model?.compactsAt !== undefined && isNearCompaction(size, budget)
  const everything = sent
    .slice(0, newestStepsFrom(sent, keepSteps))
    .flatMap((entry, place) => (entry.kind === "step" && entry.calls.length > 0 ? { place, freed: entryTokens(entry) } : []))
  if (!isUrgent && !bestSuffix(everything, cache, size, gainOf)) return undefined

  const cuts = proposeCuts(session, { keepSteps, canRecall })
  const rescues = isUrgent && totalOf(cuts) >= budget.ceiling * RESCUE_SHARE
  const chosen = rescues ? cuts : bestSuffix(cuts, cache, size, gainOf)
  return chosen && !risksLoss(session, priced(chosen), growth) ? batchOf(chosen) : undefined
}

type Sized = Pick<Cut, "place" | "freed">

const totalOf = (cuts: readonly Sized[]): number => cuts.reduce((sum, cut) => sum + cut.freed, 0)

/** The newest cuts that gain most when made together. Where a prefix stays cached, the oldest may not be worth it. */
function bestSuffix<One extends Sized>(
  cuts: readonly One[],
  cache: CacheState,
  size: number,
  gainOf: (price: EditPrice) => number,
): One[] | undefined {
  let best = { gain: 0, from: cuts.length }
  let freed = 0
  for (let from = cuts.length - 1; from >= 0; from--) {
    const cut = cuts[from] as One
    freed += cut.freed
    const gain = gainOf(priceAt(cache, size, cut.place, freed))
    if (gain > best.gain) best = { gain, from }
  }
  return best.gain > 0 ? cuts.slice(best.from) : undefined
}
