// Whether a break of the cache pays. Nothing tells how long a session will go on, so it has to pay soon.
import { compactionCost, sizeAfterCompaction } from "../analysis/host-compaction.ts"
import type { EditPrice } from "../analysis/price.ts"
import { promptCost } from "../analysis/tariff.ts"
import type { Session } from "../session.ts"
import { isStep } from "../transcript/entry.ts"
import { entryTokens } from "../transcript/tokens.ts"
import { T } from "../tune.ts"

/** How many more requests a session is expected to make. One that has gone on for long is likely to go on. */
export function horizonOf({ window, reading }: Session): number {
  const most = T.hmax ?? 25
  return reading.past ? most : Math.min(most, (T.h0 ?? 5) + window.length / (T.hdiv ?? 20))
}

/** Tokens that a step has added of late. */
export function growthOf({ window }: Session): number {
  const recent = window.slice(-(T.recent ?? 60))
  return Math.max(1, recent.reduce((sum, entry) => sum + entryTokens(entry), 0) / (recent.filter(isStep).length || 1))
}

/** Requests between two batches at which breaking the cache and carrying old results cost the least together. */
export const bestInterval = ({ cost, saving, freed }: EditPrice, growth: number): number =>
  Math.sqrt((2 * cost) / ((saving / freed) * growth))

/**
 * Whether a batch could leave the session dearer than OpenCode alone would be, by more than we allow: if it ended
 * right after the batch, or because the host's compaction would have made it smaller than trimming can.
 */
export function risksLoss(session: Session, price: EditPrice, growth: number): boolean {
  const { tariff, model, window, fixed, savings } = session
  const size = session.size.tokens
  const floor = size - price.freed
  const allowed = (requests: number) => (T.loss ?? 0.03) * (savings.billAlone + requests * promptCost(tariff, savings.sizeAlone))
  const grace = T.grace ?? 3
  const lead = promptCost(tariff, savings.sizeAlone) - promptCost(tariff, floor)
  const isFirst = savings.notSent === 0
  const isBehind = !isFirst && savings.net < -allowed(0)
  if (price.cost > 0 && !isBehind && savings.net - price.cost + grace * Math.max(lead, price.saving) < -allowed(grace)) return true

  const ceiling = model?.compactsAt
  if (!ceiling) return false
  const after = sizeAfterCompaction(window, window.length, fixed, ceiling)
  const { read, write } = tariff.ratesAt(floor)
  const compaction = compactionCost(tariff, ceiling) + (write - read) * (after - fixed)
  const alone = promptCost(tariff, (after + ceiling) / 2) + (compaction * growth) / Math.max(growth, ceiling - after)
  const breakCost = (write - read) * (floor - fixed)
  const interval = Math.max(1, Math.min(Math.sqrt((2 * breakCost) / (read * growth)), (ceiling - floor) / growth))
  const trimmed = promptCost(tariff, floor + (growth * interval) / 2) + breakCost / interval
  if (trimmed > alone * (T.hand ?? 1)) return true
  if (!isFirst) return false
  const untilCompaction = Math.max(0, ceiling - size) / growth
  const ahead = untilCompaction * (promptCost(tariff, (size + ceiling) / 2) - trimmed)
  const behind = Math.max(0, trimmed - read * after) ** 2 / (2 * read * growth)
  return savings.net - price.cost + ahead + compaction - behind < -allowed(untilCompaction)
}
