import type { SessionEdit } from "../journal/session-journal.ts"
import { memoized } from "../memo.ts"
import { sameModel } from "../model.ts"
import type { Entry } from "../transcript/entry.ts"
import { type Key, orderOf } from "../transcript/key.ts"
import { hasUsage, promptTokens } from "../transcript/tokens.ts"
import { breaksOf } from "./cache.ts"
import { answeredAt, IDLE_MS } from "./tariff.ts"

/** Providers cache in blocks, so a small shortfall is rounding. */
const ROUNDING = 2048

export interface CacheMiss {
  /** Tokens of the request before that were billed again. */
  readonly tokens: number
  readonly cause: "model switch" | "compaction" | "edit" | "idle" | undefined
}

/** By step. */
export const cacheMissesOf = memoized((entries: readonly Entry[], edits: readonly SessionEdit[]) => {
  const steps = entries.filter(hasUsage)
  const caching = new Set(steps.filter(({ usage }) => usage.cacheRead > 0).map((step) => step.model.id))
  const compactions = entries
    .filter((entry) => entry.kind === "compaction" && entry.done)
    .map(({ key }) => orderOf(key))
  const changes = edits.flatMap(breaksOf)

  const misses = new Map<Key, CacheMiss>()
  steps.forEach((step, place) => {
    const before = steps[place - 1]
    if (!before || !(caching.has(step.model.id) || before.usage.cacheRead + before.usage.cacheWrite > 0)) return
    const tokens = Math.min(promptTokens(before.usage), promptTokens(step.usage)) - step.usage.cacheRead
    if (tokens <= ROUNDING) return
    const [since, until] = [orderOf(before.key), orderOf(step.key)]
    const isBetween = (order: number) => since <= order && order < until
    const causeOf = (): CacheMiss["cause"] => {
      if (!sameModel(before.model, step.model)) return "model switch"
      if (compactions.some(isBetween)) return "compaction"
      if (changes.some(isBetween)) return "edit"
      return step.created - answeredAt(before) >= IDLE_MS ? "idle" : undefined
    }
    misses.set(step.key, { tokens, cause: causeOf() })
  })
  return misses
})
