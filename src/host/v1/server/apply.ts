import type { Part, ToolPart, ToolState, UserMessage } from "@opencode-ai/sdk/v2"
import { joined } from "../../../core/format.ts"
import { tagSuffix } from "../../../core/transcript/copy.ts"
import type { Call, Entry, StepEntry, UserEntry } from "../../../core/transcript/entry.ts"
import { withoutStretch } from "../../shared/cropped-words.ts"
import type { Role } from "../../shared/note-joiner.ts"
import { callFinder, type Located, weave } from "../../shared/weave.ts"
import { attachedParts } from "../entries.ts"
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
    roleOf,
    join,
    message: (role, text, at) => noteMessage(role, text, `ctree${at}`, prompt),
    write(to, own, entry) {
      const message = own[0] as Message
      if (entry.kind === "user" && entry.cropped) cropParts(message, entry)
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

function noteMessage(role: "user" | "assistant", text: string, id: string, prompt: UserMessage): Message {
  const { sessionID, agent, model, time } = prompt
  const base = { id: `msg_${id}`, sessionID, time, agent }
  const unbilled = { cost: 0, tokens: { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } } }
  const origin = { parentID: prompt.id, mode: agent, path: { cwd: "", root: "" }, finish: "stop" }
  const info = role === "user" ? { ...base, role, model } : { ...base, role, ...model, ...origin, ...unbilled }
  return { info, parts: [textPart(info, text)] }
}

const textPart = ({ id, sessionID }: Message["info"], text: string): Part => ({
  id: `prt_${id}`,
  sessionID,
  messageID: id,
  type: "text",
  text,
  synthetic: true,
})

const isWritable = (part: Part): part is ToolPart =>
  part.type === "tool" &&
  !part.metadata?.providerExecuted &&
  (part.state.status === "completed" || part.state.status === "error")

function roleOf({ info, parts }: Message): Role | undefined {
  if (info.role === "user") return "user"
  // The host leaves out a step that failed, unless it was stopped after it had said or done something.
  const hasContent = parts.some((part) => part.type === "text" || part.type === "tool")
  if (!hasContent || (info.error && info.error.name !== "MessageAbortedError")) return undefined
  return parts.some(isWritable) ? "result" : "reply"
}

function join(message: Message, text: string, side: "before" | "after"): Message {
  const { info, parts } = message
  const state = parts.findLast(isWritable)?.state
  const words = side === "before" ? parts.find(isSentText) : (parts.findLast(isTypedText) ?? parts.find(isSentText))
  if (state) setResult(state, `${isCleared(state) ? "[Old tool result content cleared]" : resultOf(state)}\n\n${text}`)
  else if (words) words.text = side === "before" ? `${text}\n\n${words.text}` : `${words.text}\n\n${text}`
  else parts.unshift(textPart(info, text))
  return message
}

function cropParts(message: Message, entry: UserEntry): void {
  const holders = attachedParts(message.parts)
  const words = message.parts.filter(entry.author === "user" ? isTypedText : isSentText)
  const [first] = entry.cropped?.words ? words : []
  const given = words.reduce((text, part) => joined(text, part.text), "")
  message.parts = message.parts.flatMap((part): Part[] => {
    const stub = entry.cropped?.files.get(holders.indexOf(part))
    if (stub !== undefined) return [{ ...textPart(message.info, stub), id: part.id }]
    if (part === first) return [{ ...first, text: withoutStretch(given, entry) }]
    return first && words.some((other) => other === part) ? [] : [part]
  })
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
  if (stub === undefined && cleared) return
  if (stub !== undefined && state.status === "completed") state.attachments &&= []
  setResult(state, (stub ?? resultOf(state)) + (cleared ? "" : tagSuffix(tag)))
}

const isCleared = (state: ToolState) => state.status === "completed" && state.time.compacted !== undefined

/** The request's own text, which another plugin may have changed. */
function resultOf(state: ToolState): string {
  if (state.status === "completed") return state.output
  return state.status === "error" ? (interruptedOutput(state) ?? state.error) : ""
}

function setResult(state: ToolState, text: string): void {
  if (state.status === "error") {
    if (interruptedOutput(state) !== undefined) state.metadata = { ...state.metadata, output: text }
    state.error = text
  }
  if (state.status !== "completed") return
  state.output = text
  // Or the host would send its own placeholder in place of this.
  if (isCleared(state)) Object.assign(state, { time: { ...state.time, compacted: undefined }, attachments: undefined })
}
