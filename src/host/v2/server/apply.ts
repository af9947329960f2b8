import { tagSuffix } from "../../../core/transcript/copy.ts"
import type { Call, Entry, StepEntry } from "../../../core/transcript/entry.ts"
import { callFinder, type Located, weave } from "../../shared/weave.ts"
import type { Message, Part } from "../types.ts"

type ResultPart = Extract<Part, { type: "tool-result" }>

export const textMessage = (text: string): Message => ({ role: "user", content: [{ type: "text", text }] })

/** The host's objects are never changed. */
export const applyProjection = (messages: readonly Message[], located: Located, projected: readonly Entry[]) =>
  weave(messages, located, projected, {
    note: ({ text }) => textMessage(text),
    write(sent, own, entry) {
      if (entry.kind === "step") return sendStep(sent, own, entry)
      own.forEach((message, place) => {
        sent.push(entry.kind === "user" && place === 0 ? tagUser(message, entry.tag) : message)
      })
    },
  })

function tagUser(message: Message, tag: number | undefined): Message {
  if (tag === undefined) return message
  const content = [...message.content]
  const at = content.findLastIndex((part) => part.type === "text" && !part.metadata?.attachment)
  const part = content[at]
  if (part?.type === "text") content[at] = { ...part, text: part.text + tagSuffix(tag) }
  else content.push({ type: "text", text: tagSuffix(tag) })
  return { ...message, content }
}

function sendStep(sent: Message[], messages: readonly Message[], step: StepEntry): void {
  const find = callFinder(step.calls.length > 1 ? step.calls.filter((call) => !call.byProvider) : step.calls)
  const edit = (part: Part): Part => (part.type === "tool-result" ? editResult(part, find(part.id)) : part)
  for (const message of messages) {
    // The result of a tool that the provider ran sits in the reply, in a format that only the provider may write.
    if (message.role === "tool") sent.push({ ...message, content: message.content.map(edit) })
    else if (!step.reasoningDropped) sent.push(message)
    else {
      const content = message.content.filter((part) => part.type !== "reasoning")
      if (content.length > 0) sent.push({ ...message, content })
    }
  }
}

function editResult(part: ResultPart, call: Call | undefined): ResultPart {
  if (!call || (call.stub === undefined && call.tag === undefined)) return part
  const suffix = tagSuffix(call.tag)
  const { result } = part
  if (call.stub !== undefined) {
    return { ...part, result: { type: result.type === "error" ? "error" : "text", value: call.stub + suffix } }
  }
  if (result.type !== "content") {
    // The host would send an error as this same JSON. Appending to it keeps the id out of the quotes.
    const text = typeof result.value === "string" ? result.value : JSON.stringify(result.value)
    return { ...part, result: { type: result.type === "error" ? "error" : "text", value: text + suffix } }
  }
  const value = [...result.value]
  const at = value.findLastIndex((item) => item.type === "text")
  const last = value[at]
  if (last?.type === "text") value[at] = { ...last, text: last.text + suffix }
  else value.unshift({ type: "text", text: suffix })
  return { ...part, result: { type: "content", value } }
}
