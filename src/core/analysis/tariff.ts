// What a route charges for a prompt. Every amount is in tokens at the model's plain input price.
import { type Model, type ModelRef, type PriceList, sameModel } from "../model.ts"
import { type Entry, endOf, type StepEntry } from "../transcript/entry.ts"
import { hasUsage, promptTokens } from "../transcript/tokens.ts"

/** What a token costs when it is read from the cache, when it is not, and when the model writes it. */
interface Rates {
  readonly read: number
  readonly write: number
  readonly output: number
}

export interface Tariff {
  /** For a request of this many tokens. */
  ratesAt(tokens: number): Rates
  /**
   * Where the cache can be hit. With `prefix`, wherever two requests part. Otherwise only where an earlier request
   * ended, and only a few content `blocks` (Claude) or `messages` (GPT from 5.6) back.
   */
  readonly lookBack: "prefix" | "blocks" | "messages"
  /** Milliseconds without a request, after which the cache is taken to be gone. */
  readonly life: number
}

const TYPICAL: Rates = { read: 0.1, write: 1.25, output: 5 }

const MINUTE = 60_000
/** The shortest life that providers give a cache entry, and Claude's unless it is asked for an hour. */
export const IDLE_MS = 5 * MINUTE
const HOUR = 60 * MINUTE
/** Other providers promise minutes, and often keep an entry for hours. */
const DAY = 24 * HOUR

/** How many of the newest messages are searched for how the cache has behaved. */
const EVIDENCE = 400
/** Requests in a row that hit no cache, after which a model with no read price is taken to have none. */
const MISSES_WITHOUT_CACHE = 4

/** The catalogue says what it can, and the usage that `history` reports for this model says the rest. */
export function tariffOf(model: Model | undefined, name: ModelRef | undefined, history: readonly Entry[]): Tariff {
  const prices = model?.prices?.input ? model.prices : undefined
  const steps = history.slice(-EVIDENCE).filter(hasUsage)
  const own = steps.filter((step) => name && sameModel(step.model, name))
  const isUncached = own.length >= MISSES_WITHOUT_CACHE && own.every(({ usage }) => usage.cacheRead === 0)
  const ratesOf = ({ input, output, cacheRead, cacheWrite }: PriceList, unit: number): Rates => ({
    read: (cacheRead || input * (isUncached ? 1 : TYPICAL.read)) / unit,
    // Some routes list a storage fee as the write price. A miss never costs less than plain input.
    write: (isUncached && !cacheRead ? input : Math.max(input, cacheWrite)) / unit,
    output: (output || input * TYPICAL.output) / unit,
  })
  const base = prices ? ratesOf(prices, prices.input) : TYPICAL
  const tiers = prices?.tiers?.map((tier) => ({ above: tier.above, rates: ratesOf(tier, prices.input) })) ?? []
  const lookBack = lookBackOf(name, prices)
  return {
    ratesAt: (tokens) => tiers.findLast(({ above }) => tokens > above)?.rates ?? base,
    lookBack,
    life: lifeOf(own, isClaude(name) ? IDLE_MS : DAY),
  }
}

const isClaude = (name: ModelRef | undefined): boolean => /claude|opus|sonnet|haiku|fable/i.test(name?.id ?? "")

function lookBackOf(name: ModelRef | undefined, prices: PriceList | undefined): Tariff["lookBack"] {
  const gpt = /gpt-?(\d+)(?:\.(\d+))?/i.exec(name?.id ?? "")
  if (gpt) return Number(gpt[1]) * 100 + Number(gpt[2] ?? 0) >= 506 ? "messages" : "prefix"
  // A fee for writing marks a cache like Claude's, whatever a gateway calls the model.
  return isClaude(name) || (prices && prices.cacheWrite > prices.input) ? "blocks" : "prefix"
}

/** The cache ages from the reply on, also while tools run. */
export const answeredAt = (step: StepEntry): number => step.calls[0]?.started ?? endOf(step)

/** A pause that the cache outlived lengthens `usual`, and one that emptied it shortens it. */
function lifeOf(steps: readonly (StepEntry & Required<Pick<StepEntry, "usage">>)[], usual: number): number {
  let outlived = 0
  const fatal: number[] = []
  steps.forEach((step, place) => {
    const before = steps[place - 1]
    const pause = before ? step.created - answeredAt(before) : 0
    if (pause < IDLE_MS) return
    if (step.usage.cacheRead === 0) fatal.push(pause)
    else if (step.usage.cacheRead > promptTokens(step.usage) / 2) outlived = Math.max(outlived, pause)
  })
  const stated = [usual, HOUR, DAY].find((life) => life > outlived) ?? Number.POSITIVE_INFINITY
  return Math.min(stated, ...fatal.filter((pause) => pause > outlived))
}

/** What a prompt of this size costs when its first `cached` tokens are in the cache. */
export function promptCost(tariff: Tariff, tokens: number, cached = tokens): number {
  const { read, write } = tariff.ratesAt(tokens)
  const hit = Math.min(tokens, Math.max(0, cached))
  return read * hit + write * (tokens - hit)
}
