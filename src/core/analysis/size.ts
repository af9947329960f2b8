import { totalFreed } from "../journal/edit.ts"
import type { JournalLine } from "../journal/line.ts"
import { type SessionEdit, wasActiveAt } from "../journal/session-journal.ts"
import { type Model, windowSize } from "../model.ts"
import { keptTail } from "../projection/carry-over.ts"
import { project } from "../projection/project.ts"
import type { Projection } from "../projection/projection.ts"
import type { Entry } from "../transcript/entry.ts"
import { orderOf } from "../transcript/key.ts"
import type { PromptParts } from "../transcript/session-info.ts"
import {
  entryTokens,
  hasUsage,
  promptTokens,
  resultTokens,
  textTokens,
  totalTokens,
  usageTokens,
} from "../transcript/tokens.ts"

/** What a provider wraps around a tool result: its role, its call's id and separators. */
const RESULT_FRAMING = 12

export interface ContextSize {
  readonly tokens: number
  /** False when the figure is exactly the provider's. */
  readonly estimated: boolean
}

/** Text that is estimated at this much more than the provider counted cannot have been in that request. */
const IMPLAUSIBLE = { factor: 1.5, tokens: 10_000 }

/**
 * The size of the next request: the provider's last figure, plus what came after it, plus the difference that edits
 * have made to the projection since. The window may be just the newest messages.
 */
export function contextSize(projection: Projection): ContextSize {
  const { window, edits, sent } = projection
  const estimate = () => ({ tokens: projection.fixed + totalTokens(sent), estimated: true })
  const at = window.findLastIndex(hasUsage)
  const step = window[at]
  if (!step || !hasUsage(step) || at <= keptTail(window).length - 1) return estimate()

  const made = orderOf(step.key)
  let change =
    totalTokens(window.slice(at)) - step.usage.output - step.usage.reasoning + step.calls.length * RESULT_FRAMING
  const isNews = (applied: SessionEdit) =>
    (applied.switches.at(-1) ?? 0) >= made && applied.active !== wasActiveAt(applied, made)
  if (edits.some(isNews)) {
    const then = edits.map((applied) => (isNews(applied) ? { ...applied, active: !applied.active } : applied))
    change +=
      totalTokens(sent) -
      totalTokens(project(window, then, { ...projection.reading, windowIndex: projection.windowIndex }))
    // A hard crop has changed the stored result as well, so both projections are without it.
    for (const applied of edits.filter(isNews))
      if (applied.active && isHardCrop(applied.line)) change -= applied.edit.freed
  }
  const tokens = Math.max(0, usageTokens(step.usage) + change)
  // The figure may have been reported under edits that are gone, as in a session that came without its journal.
  if (givenTokens(sent) > tokens * IMPLAUSIBLE.factor + IMPLAUSIBLE.tokens) return estimate()
  return { tokens, estimated: change !== 0 }
}

/** Records, summaries of other branches and what follows a compaction add to a request, and stand for nothing in it. */
export function hiddenTokens({ window, sent, resolved }: Projection): number {
  const blocks = new Set(resolved.ranges.map(({ applied }) => applied.id))
  const inPlace = sent.filter((entry) => entry.kind !== "note" || blocks.has(entry.id))
  const cleared = [...resolved.stubs.values()].filter(({ line }) => isHardCrop(line)).map(({ edit }) => edit)
  return totalTokens(window) - totalTokens(inPlace) + totalFreed(cleared)
}

const isHardCrop = (line: JournalLine): boolean => line.type === "crop.applied" && line.data.hard !== undefined

/** Messages and results, which every provider is sent. Some leave out the model's own reasoning. */
function givenTokens(sent: readonly Entry[]): number {
  let tokens = 0
  for (const entry of sent) {
    if (entry.kind !== "step") tokens += entryTokens(entry)
    else for (const call of entry.calls) tokens += resultTokens(call)
  }
  return tokens
}

export const toolTokens = (tool: PromptParts["tools"][number]): number =>
  textTokens(tool.name + tool.description + (JSON.stringify(tool.schema) ?? ""))

/** The system prompt and tool definitions: what the first reported prompt held beyond the messages before it. */
export function fixedTokens(entries: readonly Entry[]): number {
  const tail = keptTail(entries).length
  let before = 0
  for (const [index, entry] of entries.entries()) {
    if (hasUsage(entry) && index >= tail) return Math.max(0, promptTokens(entry.usage) - before)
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
  readonly isWindowKnown: boolean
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
  const source = asked > latest ? "compaction" : "option"
  return { tokens: Math.min(asked, latest), window, isWindowKnown: Boolean(model?.window), ceiling, source }
}

export const isNearCompaction = (tokens: number, budget: Budget): boolean => tokens >= budget.ceiling * HEADROOM
