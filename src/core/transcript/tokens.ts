import type { Call, Entry, StepEntry, Usage } from "./entry.ts"

const CHARS_PER_TOKEN = 4
const IMAGE_TOKENS = 1200

/** An estimate. Wherever the provider has reported a figure, that is used in its place. */
export const textTokens = (text: string): number => Math.ceil(text.length / CHARS_PER_TOKEN)

export const promptTokens = (usage: Usage): number => usage.input + usage.cacheRead + usage.cacheWrite

/** The prompt and the reply: what OpenCode's own sidebar shows. */
export const usageTokens = (usage: Usage): number => promptTokens(usage) + usage.output + usage.reasoning

/** Aborted and failed steps report zeros, which say nothing. */
export const hasUsage = (entry: Entry): entry is StepEntry & { usage: Usage } =>
  entry.kind === "step" && entry.usage !== undefined && entry.usage.output + entry.usage.reasoning > 0

export function attachedTokens({ attachments }: Pick<Call, "attachments">): number {
  let tokens = 0
  for (const attachment of attachments)
    tokens += attachment.kind === "text" ? textTokens(attachment.text) : IMAGE_TOKENS
  return tokens
}

export function resultTokens(call: Call): number {
  if (call.stub !== undefined) return textTokens(call.stub)
  return call.cleared ? 8 : textTokens(call.output) + attachedTokens(call)
}

export const inputTokens = (call: Call): number => textTokens(JSON.stringify(call.input) ?? "")

/** The model's own part of a step: reasoning, text and tool inputs. */
export function replyTokens(step: StepEntry): number {
  if (hasUsage(step)) return step.usage.output + step.usage.reasoning
  return step.calls.reduce((sum, call) => sum + inputTokens(call), textTokens(step.text) + textTokens(step.reasoning))
}

/** What an entry adds to a request. A copy adds nothing: its note does. */
export function entryTokens(entry: Entry): number {
  switch (entry.kind) {
    case "user":
      return textTokens(entry.text) + attachedTokens(entry)
    case "step":
      return entry.calls.reduce((sum, call) => sum + resultTokens(call), replyTokens(entry))
    case "compaction":
      return entry.done ? textTokens(entry.summary) + textTokens(entry.tailText ?? "") : 0
    case "note":
      return textTokens(entry.text)
    case "copy":
      return 0
  }
}

export const totalTokens = (entries: readonly Entry[]): number =>
  entries.reduce((sum, entry) => sum + entryTokens(entry), 0)
