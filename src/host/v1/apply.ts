import type { Part, ToolState, UserMessage } from "@opencode-ai/sdk/v2"
import { tagSuffix } from "../../core/copy.ts"
import type { Call, Entry, NoteEntry, StepEntry } from "../../core/entry.ts"
import { interruptedOutput, isSentText, isTypedText, type Message, summaryOf } from "./message.ts"

/** Registered, so that a second copy of this plugin sees it too. */
const APPLIED = Symbol.for("opencode-context-tree.applied")

export const wasApplied = (messages: readonly Message[]): boolean => APPLIED in messages

/**
 * Makes a request's array say what `sent` says. It edits in place, since the host ignores a new array and loads the
 * messages afresh for every step. Notes take their session, agent and model from `prompt`.
 */
export function applyEntries(messages: Message[], sent: readonly Entry[], prompt: UserMessage): void {
  if (wasApplied(messages)) return
  const find = finderOf(messages)
  const kept: Message[] = []
  for (const entry of sent) {
    const message = entry.kind === "note" ? noteMessage(entry, prompt) : find(entry.id)
    if (!message) throw new Error(`The request has no message ${entry.id}.`)
    kept.push(message)
  }
  // Nothing is touched until every entry is found, so a fault leaves the request whole.
  const summaries = messages.filter(({ info }) => summaryOf(info) !== undefined)
  messages.length = 0
  sent.forEach((entry, index) => {
    const message = kept[index] as Message
    messages.push(message)
    if (entry.kind === "step") editStep(message, entry)
    else if (entry.kind === "user" && entry.tag !== undefined) tagText(message, entry.tag)
    else if (entry.kind === "compaction") messages.push(...summaries.filter(({ info }) => summaryOf(info) === entry.id))
  })
  Object.defineProperty(messages, APPLIED, { value: true })
}

/** Searches on from the last hit, so that finding messages in their order takes one pass and no index. */
function finderOf(messages: readonly Message[]): (id: string) => Message | undefined {
  let next = 0
  return (id) => {
    for (let tried = 0; tried < messages.length; tried++) {
      const message = messages[next]
      next = (next + 1) % messages.length
      if (message?.info.id === id) return message
    }
    return undefined
  }
}

function noteMessage({ id, created, text }: NoteEntry, { sessionID, agent, model }: UserMessage): Message {
  const messageID = `msg_${id}`
  return {
    info: { id: messageID, sessionID, role: "user", time: { created }, agent, model },
    parts: [{ id: `prt_${id}`, sessionID, messageID, type: "text", text, synthetic: true }],
  }
}

/** Typed text is preferred, since the host adds reminders to the newest message only and the tag must not move. */
function tagText({ parts }: Message, tag: number): void {
  const part = parts.findLast(isTypedText) ?? parts.find(isSentText)
  if (part) part.text += tagSuffix(tag)
}

function editStep(message: Message, step: StepEntry): void {
  if (step.reasoningDropped) message.parts = message.parts.filter(outlivesReasoning)
  let place = 0
  for (const part of message.parts) {
    if (part.type !== "tool") continue
    const call = step.calls[place++]
    if (call && (call.stub !== undefined || call.tag !== undefined)) editResult(part.state, call)
  }
}

/** Blank text is kept only to part signed blocks, and providers refuse it by itself. */
const outlivesReasoning = (part: Part): boolean =>
  part.type !== "reasoning" && (part.type !== "text" || part.text.trim() !== "")

function editResult(state: ToolState, { stub, output, cleared, tag }: Call): void {
  const text = (stub ?? output) + (cleared ? "" : tagSuffix(tag))
  if (state.status === "completed") {
    state.output = text
    if (stub === undefined) return
    if (state.attachments) state.attachments = []
    // Or the host would send its own placeholder, which does not say how to get the result back.
    if (cleared) state.time.compacted = undefined
  } else if (state.status === "error") {
    if (interruptedOutput(state) !== undefined) state.metadata = { ...state.metadata, output: text }
    state.error = text
  }
}
