// What a session is likely to do next. Nothing tells how long it will go on, so a break of the cache has to pay soon.
import { compactionCost, sizeAfterCompaction } from "../analysis/host-compaction.ts"
import type { EditPrice } from "../analysis/price.ts"
import { isNearCompaction } from "../analysis/size.ts"
import { promptCost } from "../analysis/tariff.ts"
import type { Session } from "../session.ts"
import { callsOf, isRepeatable } from "../transcript/call.ts"
import { isStep } from "../transcript/entry.ts"
import { totalTokens } from "../transcript/tokens.ts"

/** A session that has gone on for long is likely to go on, so each of these grows by a request for so many messages. */
const HORIZON = { least: 12, most: 25, messages: 20 }
const GRACE = { least: 1, most: 8, messages: 40 }

/** Of what OpenCode alone would have cost. */
const ALLOWED_LOSS = 0.03
/** At this many times the budget, as with "always", the user's wish for a small context outweighs an early end's risk. */
const FAR_OVER_BUDGET = 3
/** The messages from which the pace of growth is taken. */
const RECENT = 60

const grown = ({ least, most, messages }: typeof HORIZON, { window }: Session): number =>
  Math.min(most, least + window.length / messages)

/** How many more requests a session is expected to make. */
export const horizonOf = (session: Session): number => (session.reading.past ? HORIZON.most : grown(HORIZON, session))

/** How many more it is all but sure to make. A turn seldom ends right after a look at something, an edit or a failure. */
function graceOf(session: Session): number {
  const last = callsOf(session.window.slice(-1))
  const isBusy = last.some((call) => isRepeatable(call) || call.effect === "write" || call.status === "error")
  return isBusy ? grown(GRACE, session) : 1
}

/** Tokens that a step has added of late. */
export function growthOf({ window }: Session): number {
  const recent = window.slice(-RECENT)
  return Math.max(1, totalTokens(recent) / (recent.filter(isStep).length || 1))
}

/** The requests between two batches at which breaking the cache and carrying old steps together cost the least. */
export const bestInterval = (breakCost: number, read: number, growth: number): number =>
  Math.sqrt((2 * breakCost) / (read * growth))

/** Whether the session would be dearer than with OpenCode alone, by more than we allow, if it ended soon after a batch. */
export function risksEndingBehind(session: Session, { cost, saving, freed }: EditPrice): boolean {
  const { size, budget, options } = session
  const wantsRoom = options.strategies.trim.when === "always" || size.tokens >= budget.tokens * FAR_OVER_BUDGET
  if (cost === 0 || wantsRoom) return false
  const { tariff, savings } = session
  const allowed = (requests: number) =>
    ALLOWED_LOSS * (savings.billAlone + requests * promptCost(tariff, savings.sizeAlone))
  // Doing nothing is not always safe: only trimming can catch up, or spare the dear compaction that follows edits.
  if (savings.net < -allowed(0) || (savings.notSent !== 0 && isNearCompaction(size.tokens, budget))) return false
  const lead = Math.max(saving, promptCost(tariff, savings.sizeAlone) - promptCost(tariff, size.tokens - freed))
  const grace = graceOf(session)
  return savings.net - cost + grace * lead < -allowed(grace)
}

/**
 * Whether OpenCode's compaction is the cheaper way to make room. It leaves less than trimming does, so it wins when too
 * much cannot be trimmed, and when it is so near that a first batch could not get ahead before it.
 */
export function compactionIsCheaper(session: Session, { cost, freed }: EditPrice, growth: number): boolean {
  const { tariff, model, window, fixed, size } = session
  const ceiling = model?.compactsAt
  if (!ceiling) return false
  const floor = size.tokens - freed
  const { read, write } = tariff.ratesAt(floor)
  const after = sizeAfterCompaction(window, fixed, model)
  const compaction = compactionCost(tariff, ceiling) + (write - read) * (after - fixed)
  const breakCost = (write - read) * Math.max(0, floor - fixed)
  const interval = Math.max(1, Math.min(bestInterval(breakCost, read, growth), (ceiling - floor) / growth))

  // What a request costs in the long run, either way.
  const compacting =
    promptCost(tariff, (after + ceiling) / 2) + compaction * Math.min(1, growth / Math.max(1, ceiling - after))
  const trimming = promptCost(tariff, floor + (growth * interval) / 2) + breakCost / interval
  const { savings } = session
  if (savings.notSent !== 0) {
    // The summariser gets trimmed results back, which no cache holds. That is paid once, for as long again as so far.
    const handover = (write - read) * ceiling
    return trimming > compacting + handover / Math.max(savings.requests, horizonOf(session))
  }
  if (trimming > compacting) return true

  const requestsLeft = Math.max(0, ceiling - size.tokens) / growth
  const untrimmed = promptCost(tariff, (size.tokens + ceiling) / 2)
  const gainedBefore = requestsLeft * (untrimmed - trimming) + compaction - cost
  const lostAfter = Math.max(0, trimming - read * after) ** 2 / (2 * read * growth)
  return savings.net + gainedBefore - lostAfter < -ALLOWED_LOSS * (savings.billAlone + requestsLeft * untrimmed)
}
