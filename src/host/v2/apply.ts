import { tagSuffix } from "../../core/copy.ts"
import type { Call, Entry, StepEntry } from "../../core/entry.ts"
import type { Message, Part } from "./types.ts"
import type { Located } from "./windows.ts"

type ResultPart = Extract<Part, { type: "tool-result" }>

export const textMessage = (text: string): Message => ({ role: "user", content: [{ type: "text", text }] })

/**
 * Makes the messages of a request say what `projected` says, which is `entries` edited, in the same order.
 * The host's objects are never changed, and a message that belongs to no entry stays where it is.
 */
export function applyProjection(
  messages: readonly Message[],
  { entries, owners }: Located,
  projected: readonly Entry[],
): Message[] {
  const sent: Message[] = []
  let next = 0
  let passed = 0
  let kept: Entry | undefined

  const sendNotes = () => {
    for (let note = projected[next]; note?.kind === "note"; note = projected[++next]) sent.push(textMessage(note.text))
  }
  /** A note goes out right after the message before it, so that later requests find it in the same place. */
  const passEntriesUpTo = (index: number) => {
    for (; passed <= index; passed++) {
      sendNotes()
      kept = projected[next]?.id === entries[passed]?.id ? projected[next++] : undefined
    }
  }

  for (let at = 0; at < messages.length; ) {
    const message = messages[at] as Message
    const owner = owners[at] ?? -1
    let end = at + 1
    if (owner < passed) sent.push(message)
    else {
      while (owners[end] === owner) end++
      passEntriesUpTo(owner)
      if (kept?.kind === "step") sendStep(sent, messages, at, end, kept)
      else if (kept) {
        sent.push(kept.kind === "user" ? tagUser(message, kept.tag) : message)
        for (let more = at + 1; more < end; more++) sent.push(messages[more] as Message)
      }
      sendNotes()
    }
    at = end
  }
  passEntriesUpTo(entries.length - 1)
  sendNotes()
  if (next < projected.length) throw new Error("The edited messages are not in the order of the request.")
  return sent
}

function tagUser(message: Message, tag: number | undefined): Message {
  if (tag === undefined) return message
  const content = [...message.content]
  const at = content.findLastIndex((part) => part.type === "text" && !part.metadata?.attachment)
  const part = content[at]
  if (part?.type === "text") content[at] = { ...part, text: part.text + tagSuffix(tag) }
  else content.push({ type: "text", text: tagSuffix(tag) })
  return { ...message, content }
}

function sendStep(sent: Message[], messages: readonly Message[], at: number, end: number, step: StepEntry): void {
  const reply = messages[at] as Message
  // Call ids may repeat, so each result takes the first call with its id that has none yet.
  const open: (string | undefined)[] = []
  let inline = false
  for (const part of reply.content) {
    if (part.type === "tool-call") open.push(part.id)
    else if (part.type === "tool-result") inline = true
  }
  const edit = (part: Part): Part => {
    if (part.type !== "tool-result") return part
    const place = open.indexOf(part.id)
    if (place < 0) return part
    open[place] = undefined
    return editResult(part, step.calls[place])
  }

  // The result of a tool that the provider ran sits in the reply, in a format that only the provider may write.
  if (inline) for (const part of reply.content) edit(part)
  if (step.reasoningDropped) {
    const content = reply.content.filter((part) => part.type !== "reasoning")
    if (content.length > 0) sent.push({ ...reply, content })
  } else sent.push(reply)
  for (let index = at + 1; index < end; index++) {
    const message = messages[index] as Message
    sent.push({ ...message, content: message.content.map(edit) })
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
