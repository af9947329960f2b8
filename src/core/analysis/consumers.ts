import { memoized } from "../memo.ts"
import type { Projection } from "../projection/projection.ts"
import type { Entry, UserEntry } from "../transcript/entry.ts"
import type { PromptParts } from "../transcript/session-info.ts"
import { entryTokens, hasUsage, replyTokens, resultTokens, textTokens } from "../transcript/tokens.ts"
import { toolTokens } from "./size.ts"

/** Where some of the context comes from. */
export interface Source {
  readonly name: string
  readonly tokens: number
  /** The results of the tool with this name, which can be cropped. */
  readonly isTool?: boolean
  /** For a part of the prompt, which has no row to be read in. */
  readonly text?: string
  /** The id of its row, for a single item. */
  readonly key?: string
  readonly parts?: readonly Source[]
}

const NOTE_SOURCES: Record<string, string> = {
  record: "decision records",
  summary: "summaries",
  prune: "pruned blocks",
  crop: "stubs",
  trim: "stubs",
}

/** Gives the source of a note by its id. */
export function noteSources({ edits }: Projection): (id: string) => string {
  const causes = new Map(edits.map(({ id, edit }) => [id, edit.kind === "pin" ? "" : edit.cause]))
  return (id) => NOTE_SOURCES[causes.get(id) ?? ""] ?? "notes"
}

export const messageSource = ({ author }: UserEntry): string => (author === "tool" ? "command output" : "your messages")

/** Estimates, largest first. */
export function sourcesIn(entries: readonly Entry[], noteSource = (_id: string) => "notes"): Source[] {
  const own = new Map<string, number>()
  const tools = new Map<string, number>()
  const add = (to: Map<string, number>, name: string, tokens: number) => to.set(name, (to.get(name) ?? 0) + tokens)
  for (const entry of entries) {
    if (entry.kind === "step") {
      const reply = replyTokens(entry)
      const thinking = Math.min(reply, (hasUsage(entry) && entry.usage.reasoning) || textTokens(entry.reasoning))
      const text = entry.calls.length > 0 ? Math.min(reply - thinking, textTokens(entry.text)) : reply - thinking
      add(own, "thinking", entry.reasoningDropped ? 0 : thinking)
      add(own, "assistant text", text)
      add(own, "tool inputs", reply - thinking - text)
      for (const call of entry.calls) {
        if (call.stub === undefined) add(tools, call.tool, resultTokens(call))
        else add(own, "stubs", resultTokens(call))
      }
    } else if (entry.kind === "note") add(own, noteSource(entry.id), entryTokens(entry))
    else if (entry.kind === "user") add(own, messageSource(entry), entryTokens(entry))
    else add(own, entry.kind === "compaction" ? "compaction summary" : "your messages", entryTokens(entry))
  }
  return largestFirst([
    ...[...own].map(([name, tokens]) => ({ name, tokens })),
    ...[...tools].map(([name, tokens]) => ({ name, tokens, isTool: true })),
  ])
}

/** The next request by source. The estimates are scaled to add up to the gauge, which the provider has anchored. */
export const consumersOf = memoized((projection: Projection, prompt: PromptParts | undefined): readonly Source[] => {
  const { fixed } = projection
  const sources = [...sourcesIn(projection.sent, noteSources(projection)), ...promptSources(prompt, fixed)]
  return scaled(largestFirst(sources), projection.size.tokens)
})

function promptSources(prompt: PromptParts | undefined, fixed: number): Source[] {
  if (!prompt) return [{ name: "system prompt and tools", tokens: fixed }]
  const group = (name: string, parts: Source[]) => ({ name, tokens: sumOf(parts), parts: largestFirst(parts) })
  return [
    group(
      "system prompt",
      prompt.system.map(({ name, text }) => ({ name, text, tokens: textTokens(text) })),
    ),
    group(
      "tool definitions",
      prompt.tools.map((tool) => ({ name: tool.name, text: JSON.stringify(tool, null, 2), tokens: toolTokens(tool) })),
    ),
  ]
}

export const sumOf = (sources: readonly Source[]): number => sources.reduce((sum, { tokens }) => sum + tokens, 0)

/** Without the empty ones. */
export const largestFirst = <One extends { readonly tokens: number }>(sources: readonly One[]): One[] =>
  sources.filter(({ tokens }) => tokens > 0).sort((a, b) => b.tokens - a.tokens)

/** Rounds the running total, not each share, so that the sum is exact. */
function scaled(sources: readonly Source[], total: number): Source[] {
  const factor = total / (sumOf(sources) || 1)
  let before = 0
  return sources.map((source) => {
    const tokens = Math.round((before + source.tokens) * factor) - Math.round(before * factor)
    before += source.tokens
    return { ...source, tokens, parts: source.parts && scaled(source.parts, tokens) }
  })
}
