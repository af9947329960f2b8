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
    "user-after-result": rules.noUserAfterResult && userAfterResult(messages),
    alternation: rules.alternatingRoles && outOfTurn(messages),
    "call-turn": rules.callsFollowUser && callsAfterAssistant(messages),
    "call-id": rules.shortCallIds && longCallId(messages),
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

function userAfterResult(messages: Message[]): string | undefined {
  const index = messages.findIndex(({ role }, at) => role === "user" && messages[at - 1]?.role === "tool")
  return index < 0 ? undefined : `message ${index} is the user's, and follows a tool result`
}

/** llama.cpp reports this as a 500. Here it is a 400 like the others, so that hosts do not retry it for minutes. */
function outOfTurn(messages: Message[]): string | undefined {
  const counted = messages.filter(
    ({ role, parts }) => role === "user" || (role === "assistant" && !parts.some((part) => part.type === "call")),
  )
  const wrong = counted.find(({ role }, index) => role !== (index % 2 ? "assistant" : "user"))
  return (
    wrong && `message ${messages.indexOf(wrong)} is a second ${wrong.role} message in a row, calls and results aside`
  )
}

function callsAfterAssistant(messages: Message[]): string | undefined {
  const index = messages.findIndex(
    ({ parts }, at) =>
      parts.some((part) => part.type === "call") && (messages[at - 1]?.role ?? "assistant") === "assistant",
  )
  return index < 0 ? undefined : `the calls of message ${index} follow neither a user message nor a result`
}

function longCallId(messages: Message[]): string | undefined {
  const ids = messages.flatMap(({ parts }) => parts.flatMap((part) => (part.type === "call" ? [part.id] : [])))
  const wrong = ids.find((id) => !/^[a-z0-9]{9}$/i.test(id))
  return wrong && `${wrong} is not nine letters or digits`
}
