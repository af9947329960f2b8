import type { Message as Info, Part, TextPart, ToolPart, ToolState, UserMessage } from "@opencode-ai/sdk/v2"

/** A message as V1 stores it, exports it and hands it to a hook. */
export interface Message {
  info: Info
  parts: Part[]
}

export const isTool = (part: Part): part is ToolPart => part.type === "tool"

export const isSentText = (part: Part): part is TextPart => part.type === "text" && !part.ignored

export const isTypedText = (part: Part): part is TextPart => isSentText(part) && !part.synthetic

/** The id of the message that asked for a compaction, if `info` is the summary that answers it. */
export const summaryOf = (info: Info): string | undefined =>
  info.role === "assistant" && info.summary ? info.parentID : undefined

/** The host sends an interrupted call's partial output in place of its error. */
export function interruptedOutput(state: ToolState): string | undefined {
  if (state.status !== "error" || state.metadata?.interrupted !== true) return undefined
  return typeof state.metadata.output === "string" ? state.metadata.output : undefined
}

/** The message whose agent and model the session runs on. Other plugins add bare ones that name neither. */
export function lastPrompt(messages: readonly Message[]): UserMessage | undefined {
  let latest: UserMessage | undefined
  for (const { info } of messages) {
    // After a compaction the array is not chronological.
    if (info.role === "user" && info.model && !(latest && latest.time.created > info.time?.created)) latest = info
  }
  return latest
}
