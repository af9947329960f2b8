import type { OptionalRules } from "./models.ts"
import type { ThinkingLedger } from "./thinking.ts"
import type { Message, Prompt } from "./types.ts"

/** The first reason for which some real provider would refuse this prompt, as `rule: detail`. */
export function findViolation(prompt: Prompt, rules: OptionalRules, ledger: ThinkingLedger): string | undefined {
  const { messages } = prompt
  const findings = {
    pairing: unpairedCall(messages),
    empty: emptyContent(messages),
    ending: wrongEnding(messages),
    "reasoning-back": rules.reasoningBack && missingReasoning(messages),
    "bound-thinking": rules.boundThinking && ledger.firstInvalid(prompt),
  }
  return Object.entries(findings)
    .find(([, detail]) => detail)
    ?.join(": ")
}

function unpairedCall(messages: Message[]): string | undefined {
  // A list and not a set, because some providers give parallel calls one id.
  let waiting: string[] = []
  for (const [index, { role, parts }] of messages.entries()) {
    if (role !== "tool") {
      if (waiting.length) return `message ${index} comes before the result of call ${waiting[0]}`
      waiting = parts.flatMap((part) => (part.type === "call" ? [part.id] : []))
    }
    for (const part of parts) {
      if (part.type !== "result") continue
      if (!waiting.includes(part.id)) return `result ${part.id} in message ${index} follows no such call`
      waiting.splice(waiting.indexOf(part.id), 1)
    }
  }
  return waiting.length ? `call ${waiting[0]} has no result` : undefined
}

function emptyContent(messages: Message[]): string | undefined {
  for (const [index, { parts }] of messages.entries()) {
    if (parts.length === 0) return `message ${index} has no content`
    if (parts.some((part) => part.type === "text" && !part.text.trim()))
      return `message ${index} has a blank text block`
  }
  return undefined
}

function wrongEnding(messages: Message[]): string | undefined {
  // V2 may put a system message about changed instructions after the user's.
  const role = messages.findLast((message) => message.role !== "system")?.role
  return role === "user" || role === "tool" ? undefined : "the request must end with a user message or a tool result"
}

function missingReasoning(messages: Message[]): string | undefined {
  const index = messages.findIndex(
    ({ parts }) => parts.some((part) => part.type === "call") && !parts.some((part) => part.type === "reasoning"),
  )
  return index < 0 ? undefined : `message ${index} calls a tool without its reasoning`
}
