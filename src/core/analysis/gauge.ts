import { formatTokens } from "../format.ts"
import { memoized } from "../memo.ts"
import type { Model } from "../model.ts"
import type { Session } from "../session.ts"
import { type Entry, startsTurn } from "../transcript/entry.ts"
import { hasUsage, promptTokens, usageTokens } from "../transcript/tokens.ts"
import { sourcesIn } from "./consumers.ts"
import type { ContextSize } from "./size.ts"

export const BANDS = ["low", "healthy", "filling", "red"] as const
export type Band = (typeof BANDS)[number]

/** How full the context is, and which way it is going. The prompt, the sidebar and the screen all draw this one. */
export interface Gauge extends ContextSize {
  /** Zero when the host does not know it. */
  readonly window: number
  readonly band: Band
  readonly compactsAt: number | undefined
  /** Past this the rules may trim and the model is nudged. Absent with pruning off. */
  readonly budget: number | undefined
  /** The share of the last prompt that came from the cache, once the provider has reported any. */
  readonly cached: number | undefined
  /** The rise over this turn, in points of the window, and what grew most. */
  readonly trend: { readonly points: number; readonly source: string | undefined } | undefined
}

/** The gauge by the prompt is given only the newest messages. Looking no further back keeps all gauges alike. */
const RECENT = 24
const LEAST_TREND = 3

/** A window without the tail that a compaction kept, whose reports describe a prompt that is gone. */
export function sinceCompaction(window: readonly Entry[]): readonly Entry[] {
  const [first] = window
  return first?.kind === "compaction" && first.done ? window.filter(({ created }) => created > first.created) : window
}

export const gaugeOf = memoized(({ window: entries, size, model, options, budget }: Session): Gauge => {
  const recent = sinceCompaction(entries).slice(-RECENT)
  const reported = recent.filter(hasUsage)
  const usage = reported.at(-1)?.usage
  const hasCache = reported.some((step) => step.usage.cacheRead + step.usage.cacheWrite > 0)
  const window = model?.window ?? 0
  return {
    ...size,
    window,
    band: BANDS[bandStarts(model).filter((start) => size.tokens >= start).length] ?? "red",
    compactsAt: model?.compactsAt,
    budget: options.enabled ? budget.tokens : undefined,
    cached: usage && hasCache ? usage.cacheRead / (promptTokens(usage) || 1) : undefined,
    trend: window > 0 ? trendOf(recent, size.tokens, window) : undefined,
  }
})

/** Where healthy, filling and red begin. A host that compacts early pulls them forward. */
function bandStarts(model: Model | undefined): number[] {
  if (!model?.window) return [8000, 32_000, 64_000]
  const { window, compactsAt = window } = model
  return [
    Math.min(window * 0.25, compactsAt * 0.5),
    Math.min(window * 0.6, compactsAt * 0.75),
    Math.min(window * 0.85, compactsAt * 0.9),
  ]
}

/** Both ends are the provider's figures. An edit that has since taken the growth away takes the trend with it. */
function trendOf(recent: readonly Entry[], tokens: number, window: number): Gauge["trend"] {
  const last = recent.findLast(hasUsage)
  const turnStart = recent.findLastIndex((entry) => startsTurn(entry) && entry.created <= (last?.created ?? 0))
  const first = recent.slice(0, Math.max(0, turnStart)).findLast(hasUsage) ?? recent.find(hasUsage)
  if (!first || !last) return undefined
  const points = ((Math.min(tokens, usageTokens(last.usage)) - usageTokens(first.usage)) / window) * 100
  if (points < LEAST_TREND) return undefined
  return { points, source: sourcesIn(recent.slice(recent.indexOf(first), recent.indexOf(last) + 1))[0]?.name }
}

/** The warnings that a session has had. */
export interface Warned {
  readonly red?: boolean
  readonly compaction?: boolean
}

const NEAR_COMPACTION = 0.95

/** Each warning comes once, and again only after usage has fallen a whole band clear of red. */
export function warningFor(gauge: Gauge, warned: Warned): { warned: Warned; text?: string } {
  const { band, tokens, compactsAt } = gauge
  if (band === "low" || band === "healthy") return { warned: {} }
  const size = formatTokens(tokens)
  if (compactsAt !== undefined && tokens >= compactsAt * NEAR_COMPACTION && !warned.compaction) {
    const text = `The context is at ${size}, and OpenCode compacts at ${formatTokens(compactsAt)}, which loses detail. /crop or /merge now to choose what stays.`
    return { warned: { red: true, compaction: true }, text }
  }
  if (band !== "red" || warned.red) return { warned }
  return { warned: { ...warned, red: true }, text: `The context is in the red at ${size}. /tree shows what fills it.` }
}
