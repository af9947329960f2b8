import type { AssistantMessage, FilePart, Part, ToolPart } from "@opencode-ai/sdk/v2"
import { joined } from "../../core/format.ts"
import { copiedAction } from "../../core/transcript/copy.ts"
import {
  type Attachment,
  type Call,
  type CompactionEntry,
  type Entry,
  type StepEntry,
  startsTurn,
} from "../../core/transcript/entry.ts"
import { type Key, keyMaker, orderOf, resultKey } from "../../core/transcript/key.ts"
import { authorOf, isSkillText } from "../shared/authors.ts"
import { instructionsIn, NO_ATTACHMENTS, toCall } from "../shared/calls.ts"
import { isSigned, toUsage } from "../shared/steps.ts"
import { interruptedOutput, type Message, summaryOf } from "./message.ts"

type KeyMaker = ReturnType<typeof keyMaker>

/** A compaction is two messages: a user message that asks for it, and the reply that holds the summary. */
interface Compaction {
  readonly place: number
  readonly entry: CompactionEntry
  readonly tailStartID: string | undefined
}

/** Translates a stored transcript, or the array of a request, keeping its order. It runs on every request. */
export function toEntries(messages: readonly Message[]): Entry[] {
  const nextKey = keyMaker()
  const entries: Entry[] = []
  const compactions = new Map<string | undefined, Compaction>()
  const newestReply = messages.findLast((message) => message.info.role === "assistant")
  let created = 0
  const overflows: Key[] = []
  for (const message of messages) {
    const { info, parts } = message
    // A message that another plugin added to the request may have no time.
    created = info.time?.created ?? created
    if (info.role === "assistant") {
      const asked = info.summary ? compactions.get(summaryOf(info)) : undefined
      if (asked) entries[asked.place] = withSummary(asked.entry, info, parts)
      else if (parts.length > 0 || !isAnswer(entries.at(-1), info.parentID)) {
        entries.push(toStep(info, parts, nextKey(created, "a"), created, message === newestReply))
      }
      continue
    }
    // The parts are stored after the message, and until then its role in a key is unknown.
    if (parts.length === 0) continue
    const request = parts.find((part) => part.type === "compaction")
    if (request) {
      const key = nextKey(created, "c")
      const entry = { kind: "compaction", key, id: info.id, created, summary: "", done: false, cost: 0 } as const
      compactions.set(info.id, { place: entries.length, entry, tailStartID: request.tail_start_id })
      entries.push(entry)
      if (request.overflow) overflows.push(key)
    } else entries.push(toUserOrCopy(info.id, parts, nextKey, created))
  }
  for (const compaction of compactions.values()) linkTail(entries, compaction)
  for (const key of overflows) markRepeat(entries, key)
  return entries
}

/** After a request was refused as too long, the host compacts and then says the last prompt again, unless it was the first. */
function markRepeat(entries: Entry[], compaction: Key): void {
  const done = entries.some((entry) => entry.kind === "compaction" && entry.key === compaction && entry.done)
  const at = done ? entries.findIndex(({ key }) => orderOf(key) > orderOf(compaction)) : -1
  const next = entries[at]
  if (next && startsTurn(next)) entries[at] = { ...next, isRepeat: true }
}

/** The host opens a step after a command's answer. We abort it and soon delete it, so no key may name it. */
const isAnswer = (entry: Entry | undefined, id: string): boolean =>
  entry?.kind === "copy" && entry.action === undefined && entry.id === id

/** How the part begins that comes before an attached file's text. */
const ATTACHED = /^(?:Called the Read tool with the following input|Reading MCP resource): (.*)/

const toMedia = ({ filename, mime, url }: FilePart): Attachment => ({
  kind: "media",
  name: filename ?? mime,
  mime,
  url,
})

/** The part that holds each of a prompt's attached files, in their order. */
export function attachedParts(parts: readonly Part[]): Part[] {
  const holders: Part[] = []
  toUserOrCopy("", parts, keyMaker(), 0, holders)
  return holders
}

function toUserOrCopy(id: string, parts: readonly Part[], nextKey: KeyMaker, created: number, holders?: Part[]): Entry {
  let typed = ""
  let added = ""
  let unsent = ""
  let rules = ""
  let byUser = false
  let fileName: string | undefined
  const attachments: Attachment[] = []
  for (const part of parts) {
    if (part.type === "subtask") typed = joined(typed, part.prompt)
    else if (part.type === "file") {
      byUser = true
      fileName = undefined
      // The text of these two kinds is in synthetic parts.
      if (part.mime !== "text/plain" && part.mime !== "application/x-directory") {
        attachments.push(toMedia(part))
        holders?.push(part)
      }
    } else if (part.type !== "text") continue
    else if (part.ignored) unsent = joined(unsent, part.text)
    else if (!part.synthetic) typed = joined(typed, part.text)
    else if (part.metadata?.ctree === "copy") typed = `${typed}\n\n${part.text}`
    else {
      const announced = ATTACHED.exec(part.text)?.[1]
      if (announced === undefined && fileName === undefined) added = joined(added, part.text)
      else if (announced === undefined) {
        const instructions = instructionsIn(part.text, "read")
        attachments.push({ kind: "text", name: fileName ?? "", text: part.text, instructions })
        holders?.push(part)
        rules = joined(rules, instructions ?? "")
      }
      fileName = announced?.replace(/^\{"filePath":"(.*?)".*/, "$1")
    }
  }
  byUser ||= typed !== "" || attachments.length > 0
  const action = copiedAction(typed)
  if (action) return { kind: "copy", key: nextKey(created, "n"), id, created, action, text: typed }
  // Synthetic text does not count here: in a request, the host adds the plan agent's reminder even to an answer.
  if (unsent && !byUser) return { kind: "copy", key: nextKey(created, "n"), id, created, action, text: unsent }
  const key = nextKey(created, "u")
  if (!byUser) return { kind: "user", key, id, created, text: added, attachments, ...authorOf(added) }
  if (added) attachments.push({ kind: "text", name: "added instructions", text: added })
  const instructions = joined(isSkillText(typed) ? typed : "", joined(rules, added)) || undefined
  return { kind: "user", key, id, created, author: "user", text: typed, attachments, instructions }
}

function toStep(info: AssistantMessage, parts: readonly Part[], key: Key, created: number, newest: boolean): StepEntry {
  let text = ""
  let reasoning = ""
  let signed = false
  let reasoningTime: StepEntry["reasoningTime"]
  let files: readonly string[] | undefined
  const calls: Call[] = []
  for (const part of parts) {
    if (part.type === "tool") calls.push(callOf(part, resultKey(key, calls.length)))
    else if (part.type === "text") text = joined(text, part.text)
    else if (part.type === "patch") files = files ? [...new Set([...files, ...part.files])] : part.files
    else if (part.type === "reasoning") {
      reasoning = joined(reasoning, part.text)
      signed ||= isSigned(part.metadata)
      if (part.time?.end) reasoningTime = { start: reasoningTime?.start ?? part.time.start, end: part.time.end }
    }
  }
  return {
    kind: "step",
    key,
    id: info.id,
    created,
    text,
    reasoning,
    signed,
    calls,
    model: { providerID: info.providerID, id: info.modelID },
    status: statusOf(info, newest),
    error: info.error && errorText(info.error),
    usage: toUsage(info.tokens),
    cost: info.cost ?? 0,
    completed: info.time?.completed,
    reasoningTime,
    files,
    snapshots: files && {
      start: parts.find((part) => part.type === "step-start")?.snapshot,
      end: parts.findLast((part) => part.type === "step-finish")?.snapshot,
    },
  }
}

function statusOf(info: AssistantMessage, newest: boolean): StepEntry["status"] {
  if (info.error) return info.error.name === "MessageAbortedError" ? "aborted" : "failed"
  if (info.time?.completed) return "done"
  if (newest) return "running"
  // A killed server leaves its step open for good.
  return info.finish ? "done" : "aborted"
}

function errorText(error: NonNullable<AssistantMessage["error"]>): string {
  return typeof error.data?.message === "string" ? error.data.message : error.name
}

function callOf({ tool, callID, state, metadata: provider }: ToolPart, key: Key): Call {
  const done = state.status === "completed" ? state : undefined
  const failed = state.status === "error" ? state : undefined
  const metadata = state.status === "pending" ? undefined : state.metadata
  return toCall({
    key,
    id: callID,
    tool,
    input: state.input,
    status: done ? "ok" : failed ? "error" : "running",
    output: done?.output ?? (failed ? (interruptedOutput(failed) ?? failed.error) : ""),
    attachments: done?.attachments?.map(toMedia) ?? NO_ATTACHMENTS,
    metadata,
    byProvider: provider?.providerExecuted === true || undefined,
    cleared: done?.time?.compacted ? true : undefined,
    started: state.status === "pending" ? undefined : state.time?.start,
    ended: (done ?? failed)?.time?.end,
  })
}

function withSummary(entry: CompactionEntry, info: AssistantMessage, parts: readonly Part[]): CompactionEntry {
  const summary = parts.reduce((text, part) => (part.type === "text" ? joined(text, part.text) : text), "")
  return { ...entry, summary, done: Boolean(info.finish) && !info.error, cost: info.cost }
}

/** The tail lies before its compaction in storage, and after it in a request. */
function linkTail(entries: Entry[], { place, tailStartID }: Compaction): void {
  const compaction = entries[place]
  if (!tailStartID || compaction?.kind !== "compaction") return
  for (let distance = 1; distance < entries.length; distance++) {
    const before = entries[place - distance]
    const near: Entry | undefined = before?.id === tailStartID ? before : entries[place + distance]
    if (near?.id !== tailStartID) continue
    entries[place] = { ...compaction, tailStart: near.key }
    return
  }
}
