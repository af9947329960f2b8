import type { Part, ToolState, UserMessage } from "@opencode-ai/sdk/v2"
import { tagSuffix } from "../../../core/transcript/copy.ts"
import type { Call, Entry, NoteEntry, StepEntry } from "../../../core/transcript/entry.ts"
import { callFinder, type Located, weave } from "../../shared/weave.ts"
import { interruptedOutput, isSentText, isTypedText, type Message, summaryOf } from "../message.ts"

/** Registered, so that a second copy of this plugin sees it too. */
const APPLIED = Symbol.for("opencode-context-tree.applied")

export const wasApplied = (messages: readonly Message[]): boolean => APPLIED in messages

/**
 * Makes a request's array say what `sent` says. It edits in place, since the host ignores a new array and loads the
 * messages afresh for every step. Notes take their session, agent and model from `prompt`.
 */
export function applyEntries(messages: Message[], located: Located, sent: readonly Entry[], prompt: UserMessage): void {
  if (wasApplied(messages)) return
  const woven = weave(messages, located, sent, {
    note: (note) => noteMessage(note, prompt),
    write(to, own, entry) {
      const message = own[0] as Message
      if (entry.kind === "step") for (const reply of own) editStep(reply, entry)
      else if (entry.kind === "user" && entry.tag !== undefined) tagText(message, entry.tag)
      for (const kept of own) to.push(kept)
    },
  })
  messages.length = 0
  for (const message of woven) messages.push(message)
  Object.defineProperty(messages, APPLIED, { value: true })
}

/** A compaction's summary belongs to the message that asked for it. */
export function locate(messages: readonly Message[], entries: readonly Entry[]): Located {
  let indexes: Map<string, number> | undefined
  let next = 0
  const owners = messages.map(({ info }) => {
    const id = summaryOf(info) ?? info.id
    // Messages mostly come in the order of the entries, and comparing an id is cheaper than hashing it.
    if (entries[next]?.id === id) return next++
    if (entries[next - 1]?.id === id) return next - 1
    indexes ??= new Map(entries.map((entry, index) => [entry.id, index]))
    const owner = indexes.get(id) ?? -1
    if (owner >= 0) next = owner + 1
    return owner
  })
  return { entries, owners }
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
  const find = callFinder(step.calls)
  for (const part of message.parts) {
    if (part.type !== "tool") continue
    const call = find(part.callID)
    if (call && !call.byProvider && (call.stub !== undefined || call.tag !== undefined)) editResult(part.state, call)
  }
}

/** Blank text is kept only to part signed blocks, and providers refuse it by itself. */
const outlivesReasoning = (part: Part): boolean =>
  part.type !== "reasoning" && (part.type !== "text" || part.text.trim() !== "")

function editResult(state: ToolState, { stub, cleared, tag }: Call): void {
  // The request's own text, which another plugin may have changed.
  const output =
    state.status === "completed"
      ? state.output
      : state.status === "error"
        ? (interruptedOutput(state) ?? state.error)
        : ""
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
