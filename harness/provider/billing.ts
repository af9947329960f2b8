import type { PrefixCache } from "./cache.ts"
import type { Model } from "./models.ts"
import { partBlock } from "./prompt.ts"
import type { Part, Prompt, ToolCall, Usage } from "./types.ts"

/** Claude's price for an entry that lives an hour, against plain input. */
const LONG_WRITE = 2

export interface Bill {
  usage: Usage
  /** In dollars. */
  cost: { prompt: number; output: number }
}

export function answerParts(reasoning: string, text: string, calls: readonly Required<ToolCall>[]): Part[] {
  return [
    ...(reasoning ? [{ type: "reasoning", text: reasoning } as const] : []),
    ...(text ? [{ type: "text", text } as const] : []),
    ...calls.map(({ id, name, input }) => ({ type: "call", id, name, input }) as const),
  ]
}

/** What a provider charges for one request, given the parts of its answer. */
export function billOf(cache: PrefixCache, name: string, model: Model, prompt: Prompt, answer: readonly Part[]): Bill {
  const read = model.stripsThinking ? withoutOldThinking(prompt) : prompt
  const { longWrite, ...charge } = cache.charge(name, read, model.cache, answer)
  const said = { output: 0, reasoning: 0 }
  for (const part of answer)
    said[part.type === "reasoning" ? "reasoning" : "output"] += partBlock("assistant", part).tokens
  const price = model.cost
  const promptCost =
    (charge.input + longWrite * LONG_WRITE) * price.input +
    charge.cacheRead * price.cacheRead +
    (charge.cacheWrite - longWrite) * price.cacheWrite
  return {
    usage: { ...charge, ...said },
    cost: { prompt: promptCost / 1e6, output: ((said.output + said.reasoning) * price.output) / 1e6 },
  }
}

/** The thinking blocks that older Claude models would not read: all before the last user content that is no result. */
export function oldThinking({ messages }: Prompt): Part[] {
  const lastUser = messages.findLastIndex(({ role }) => role === "user")
  return messages
    .slice(0, Math.max(0, lastUser))
    .flatMap(({ parts }) => parts.filter(({ type }) => type === "reasoning"))
}

function withoutOldThinking(prompt: Prompt): Prompt {
  const old = new Set(oldThinking(prompt))
  const messages = prompt.messages.map(({ role, parts }) => ({ role, parts: parts.filter((part) => !old.has(part)) }))
  return { ...prompt, messages }
}
