// What both hosts store alike about a step.
import type { Usage } from "../../core/transcript/entry.ts"

interface StoredTokens {
  readonly input: number
  readonly output: number
  readonly reasoning: number
  readonly cache: { readonly read: number; readonly write: number }
  readonly total?: number
}

/** A step that was cut short reports zeros, which are no measurement. */
export function toUsage(tokens: StoredTokens | undefined): Usage | undefined {
  if (!tokens) return undefined
  const { input, reasoning, cache, total } = tokens
  const sum = input + tokens.output + cache.read + cache.write
  if (sum === 0) return undefined
  // Early releases of V1 count reasoning within the output too, as the provider's own total shows.
  const output = sum === total ? Math.max(0, tokens.output - reasoning) : tokens.output
  return { input, output, reasoning, cacheRead: cache.read, cacheWrite: cache.write }
}

/** V1 keeps a reasoning's signature under the provider's name, and so does a step that V2 has migrated. */
export function isSigned(metadata: Record<string, unknown> | undefined): boolean {
  const block = (metadata?.anthropic ?? metadata?.bedrock ?? metadata) as Record<string, unknown> | undefined
  return Boolean(block?.signature ?? block?.redactedData)
}

export const CUT_OFF = "The draft was cut off at the model's output limit."

/** The text of a draft's step, which lands only if the model ended it by itself. */
export function draftText(text: string, finish: string | undefined): string {
  if (finish === "length") throw new Error(CUT_OFF)
  if (text.trim() === "") throw new Error("The model returned no text.")
  if (finish !== "stop") throw new Error("The draft was cut off before its end.")
  return text
}
