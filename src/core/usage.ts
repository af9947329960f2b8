import { reachOf } from "./edit.ts"
import type { Entry } from "./entry.ts"
import { momentOf } from "./key.ts"
import { type SessionEdit, wasActiveAt } from "./ledger.ts"
import { isAutomatic } from "./line.ts"
import { type Model, windowSize } from "./model.ts"
import { Places } from "./places.ts"
import { project } from "./projection.ts"
import type { PromptParts } from "./session.ts"
import { entryTokens, hasUsage, promptTokens, textTokens, totalTokens, usageTokens } from "./tokens.ts"

/** What a provider wraps around a tool result: its role, its call's id and separators. */
const RESULT_FRAMING = 12

export interface ContextSize {
  readonly tokens: number
  /** False when the figure is exactly the provider's. */
  readonly estimated: boolean
}

/**
 * The size of the next request: the provider's last figure, plus what came after it, less what edits have freed since.
 * `window` may be just the newest messages. `fixed` stands in for the system prompt and tools until a step reports.
 */
export function contextSize(window: readonly Entry[], edits: readonly SessionEdit[], fixed = 0): ContextSize {
  const at = window.findLastIndex(hasUsage)
  const step = window[at]
  const compaction = window[0]?.kind === "compaction" && window[0].done ? window[0] : undefined
  if (!step || !hasUsage(step) || (compaction && step.created < compaction.created)) {
    return { tokens: fixed + totalTokens(project(window, edits)), estimated: true }
  }
  const made = momentOf(step.key)
  const end = momentOf(window.at(-1)?.key ?? null)
  const places = new Places(window)
  let change =
    totalTokens(window.slice(at)) - step.usage.output - step.usage.reasoning + step.calls.length * RESULT_FRAMING
  for (const held of edits) {
    if ((held.switches.at(-1) ?? 0) < made || held.active === wasActiveAt(held, made)) continue
    const lapsed = momentOf(isAutomatic(held.line) ? held.line.data.tip : reachOf(held.edit)) > end
    const isMoot = compaction !== undefined && !places.reaches(held)
    if (!lapsed && !isMoot) change += held.active ? -held.edit.freed : held.edit.freed
  }
  return { tokens: Math.max(0, usageTokens(step.usage) + change), estimated: change !== 0 }
}

export const toolTokens = (tool: PromptParts["tools"][number]): number =>
  textTokens(tool.name + tool.description + (JSON.stringify(tool.schema) ?? ""))

/** The system prompt and tool definitions: what the first reported prompt held beyond the messages before it. */
export function fixedTokens(entries: readonly Entry[]): number {
  const compactedAt = entries[0]?.kind === "compaction" ? entries[0].created : 0
  let before = 0
  for (const entry of entries) {
    if (hasUsage(entry) && entry.created > compactedAt) return Math.max(0, promptTokens(entry.usage) - before)
    before += entryTokens(entry)
  }
  return 0
}

/** A number of tokens, or a share of the model's window. */
export type Limit = { readonly tokens: number } | { readonly percent: number }

export interface Budget {
  readonly tokens: number
  /** The model's window, or a cautious one if it is unknown. */
  readonly window: number
  /** Where the host compacts or, if it never does, the window. */
  readonly ceiling: number
  /** `compaction` when the option had to be lowered to come before the host compacts. */
  readonly source: "option" | "compaction"
}

/** The host decides to compact before we see the request, so we need a few steps' room. */
const HEADROOM = 0.8

export function budgetFor(limit: Limit, model: Model | undefined): Budget {
  const window = windowSize(model)
  const ceiling = model?.compactsAt ?? window
  const asked = "tokens" in limit ? limit.tokens : Math.round((window * limit.percent) / 100)
  const latest = model?.compactsAt === undefined ? window : Math.round(ceiling * HEADROOM)
  return { tokens: Math.min(asked, latest), window, ceiling, source: asked > latest ? "compaction" : "option" }
}

export const isNearCompaction = (tokens: number, budget: Budget): boolean => tokens >= budget.ceiling * HEADROOM
