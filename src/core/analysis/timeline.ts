// What each request held and cost, and what the next one will.

import { formatMoney, formatTokens } from "../format.ts"
import { totalFreed } from "../journal/edit.ts"
import { memoized } from "../memo.ts"
import { sameModel } from "../model.ts"
import type { Session } from "../session.ts"
import { type Entry, isStep } from "../transcript/entry.ts"
import { countBelow, HALF_A_PLACE, type Key, orderOf } from "../transcript/key.ts"
import { hasUsage, promptTokens, totalTokens, usageTokens } from "../transcript/tokens.ts"
import { CacheState } from "./cache.ts"
import { spendOf } from "./price.ts"
import { answeredAt, promptCost } from "./tariff.ts"

/** One request, as the provider reported it. */
export interface TimelinePoint {
  /** Of the step that answered it. */
  readonly key: Key
  readonly created: number
  readonly tokens: number
  readonly cached: number
  readonly dollars: number
  /** Tokens that crops, prunes and trims took out since the request before. */
  readonly cut: number
  /** OpenCode has compacted since the request before. */
  readonly isCompacted: boolean
}

/** Oldest first. `pendingCut` is what was cut after the last request. */
export const timelineOf = memoized(({ transcript, journal }: Session) => {
  const points: { -readonly [Field in keyof TimelinePoint]: TimelinePoint[Field] }[] = []
  let isCompacted = false
  for (const entry of transcript) {
    isCompacted ||= entry.kind === "compaction" && entry.done
    if (!hasUsage(entry)) continue
    const { key, created, usage, cost: dollars } = entry
    points.push({ key, created, tokens: promptTokens(usage), cached: usage.cacheRead, dollars, cut: 0, isCompacted })
    isCompacted = false
  }
  let pendingCut = 0
  for (const { id, type, data } of journal.lines) {
    const freed = type === "edit.revised" || !journal.isActive(id) ? 0 : Math.max(0, totalFreed(data.edits))
    const next =
      freed > 0 ? points[countBelow(points, orderOf(data.tip) + HALF_A_PLACE, ({ key }) => orderOf(key))] : undefined
    if (next) next.cut += freed
    else pendingCut += freed
  }
  return { points: points as readonly TimelinePoint[], pendingCut }
})

/** What some requests cost. On a plan with no prices, only the tokens that they read and wrote tell. */
export interface Bill {
  readonly dollars: number
  readonly tokens: number
}

export const billOf = (entries: readonly Entry[]): Bill => ({
  dollars: spendOf(entries),
  tokens: entries.reduce((sum, entry) => sum + (hasUsage(entry) ? usageTokens(entry.usage) : 0), 0),
})

/** The prompt of the next request, before any new message and without the reply. */
export interface NextRequest {
  readonly tokens: number
  /** Of them, those that a warm cache does not hold. */
  readonly uncached: number
  /** While the provider's cache lasts, and after. Absent on a plan with no prices. */
  readonly dollars: { readonly warm: number; readonly cold: number } | undefined
}

export const nextRequestOf = memoized((session: Session): NextRequest => {
  const { tariff, window, sent, model } = session
  const { tokens } = session.size
  const last = window.findLast(isStep)
  const { held } = new CacheState(session, tariff, last ? answeredAt(last) : 0)
  // The size is the provider's and `held` is an estimate, so what follows the cache is counted, not what it holds.
  const hasCache = last !== undefined && sameModel(last.model, session.nextModel ?? last.model)
  const fresh = held > 0 ? totalTokens(sent) - held : tokens - (hasCache ? session.fixed : 0)
  const uncached = Math.max(0, Math.min(tokens, fresh))
  const unit = (model?.prices?.input ?? 0) / 1e6
  const dollars = {
    warm: promptCost(tariff, tokens, tokens - uncached) * unit,
    cold: promptCost(tariff, tokens, 0) * unit,
  }
  return { tokens, uncached, dollars: unit > 0 ? dollars : undefined }
})

export function describeNextRequest({ tokens, uncached, dollars }: NextRequest): string {
  const cold = dollars ? formatMoney(dollars.cold) : formatTokens(tokens)
  if (uncached === tokens) return `~${cold}${dollars ? "" : " tokens"}, none of it cached`
  return `~${dollars ? formatMoney(dollars.warm) : `${formatTokens(uncached)} uncached tokens`} warm, ~${cold} cold`
}
