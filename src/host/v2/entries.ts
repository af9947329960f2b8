import { ANSWER_MARK, copiedAction } from "../../core/transcript/copy.ts"
import type { Attachment, Entry, StepEntry, UserEntry } from "../../core/transcript/entry.ts"
import { type Key, type KeyRole, keyMaker } from "../../core/transcript/key.ts"
import { authorOf, isSkillText } from "../shared/authors.ts"
import { NO_ATTACHMENTS } from "../shared/calls.ts"
import { tailOf } from "./server/checkpoint.ts"
import { toStep } from "./step.ts"
import type { Row } from "./types.ts"

type UserRow = Extract<Row, { type: "user" }>

/** Translates stored rows, keeping their order. */
export function toEntries(rows: readonly Row[]): Entry[] {
  const list = new EntryList()
  for (const row of rows) list.add(row)
  return list.entries
}

/** Whether a row is a message that we posted. */
export const isOurs = (row: Row): boolean =>
  (row.type === "user" || row.type === "synthetic") && (copiedAction(row.text) !== undefined || isAnswer(row))

/** Whether these two rows are a copy that was posted under V1, which migration parts from its marker. */
export const isPartedCopy = (words: Row | undefined, marker: Row): boolean =>
  words?.type === "user" &&
  marker.type === "synthetic" &&
  copiedAction(`${words.text}\n\n${marker.text}`) !== undefined &&
  words.time.created === marker.time.created

/** Migration drops the text of V1's answers, and leaves user rows so empty that the host does not send them. */
const isAnswer = (row: Extract<Row, { type: "user" | "synthetic" }>): boolean =>
  row.type === "user"
    ? row.metadata?.ctree === "answer" || (row.text === "" && !row.files?.length && !row.skills?.length)
    : row.text.startsWith(ANSWER_MARK)

/** So that a step left open is the same object in every list. */
const closed = new WeakMap<StepEntry, StepEntry>()

/** A session's entries, built row by row in stored order. */
export class EntryList {
  readonly entries: Entry[] = []
  /** By a row's id, the index of the entry that holds it, or -1 for a row that is no entry. */
  readonly indexes = new Map<string, number>()
  private readonly nextKey = keyMaker()
  private newestStep = -1

  /** With `translated`, a row that was seen before gives the same object again. */
  constructor(private readonly translated?: WeakMap<Row, Entry>) {}

  add(row: Row): void {
    const last = this.entries.length - 1
    const previous = this.entries[last]
    const known = this.translated?.get(row)
    if (previous?.kind === "user" && row.type === "synthetic" && isAttachment(row, previous)) {
      this.place(row, known ?? this.rejoined(previous, row.text), last)
      return
    }
    const role = roleOf(row)
    if (!role) {
      this.indexes.set(row.id, -1)
      return
    }
    const key = this.nextKey(row.time.created, role)
    if (role === "a") {
      this.closeNewestStep()
      this.newestStep = last + 1
    }
    this.place(row, known?.key === key ? known : toEntry(row, key, role), last + 1)
  }

  /** What V1 kept out of sight in a message: an attached file's text, or the marker that makes it a copy of ours. */
  private rejoined(message: UserEntry, unseen: string): Entry {
    const { id, created, attachments } = message
    const text = `${message.text}\n\n${unseen}`
    const action = copiedAction(text)
    if (action) return { kind: "copy", key: this.nextKey(created, "n"), id, created, action, text }
    return { ...message, attachments: [...attachments, { kind: "text", name: "attached file", text: unseen }] }
  }

  private place(row: Row, entry: Entry, index: number): void {
    this.entries[index] = entry
    this.indexes.set(row.id, index)
    this.translated?.set(row, entry)
  }

  /** A killed server leaves its step open. */
  private closeNewestStep(): void {
    const step = this.entries[this.newestStep] as StepEntry | undefined
    if (step?.status !== "running") return
    if (!closed.has(step)) closed.set(step, { ...step, status: "aborted" })
    this.entries[this.newestStep] = closed.get(step) ?? step
  }
}

function roleOf(row: Row): KeyRole | undefined {
  if (row.type === "assistant") return "a"
  if (row.type === "compaction") return "c"
  if (row.type === "user" || row.type === "synthetic") return isOurs(row) ? "n" : "u"
  // The output of a background command reaches the model through a synthetic row.
  return row.type === "skill" || (row.type === "shell" && !row.metadata?.background) ? "u" : undefined
}

function toEntry(row: Row, key: Key, role: KeyRole): Entry {
  if (row.type === "assistant") return toStep(row, key)
  const { id } = row
  const { created } = row.time
  if (row.type === "compaction") {
    const summary = row.status === "failed" ? "" : row.summary
    const cost = row.status === "running" ? 0 : (row.cost ?? 0)
    return {
      kind: "compaction",
      key,
      id,
      created,
      summary,
      done: row.status === "completed",
      tailText: tailOf(row),
      cost,
    }
  }
  const text = row.type === "shell" ? `${row.command}\n${row.output?.output ?? ""}` : "text" in row ? row.text : ""
  if (role === "n") {
    const action = copiedAction(text)
    const answer = action === undefined && row.type === "synthetic" ? row.description : undefined
    return { kind: "copy", key, id, created, action, text: answer ?? text }
  }
  if (row.type === "user") return { kind: "user", key, id, created, text, author: "user", ...attachedTo(row) }
  return { kind: "user", key, id, created, text, attachments: NO_ATTACHMENTS, ...originOf(row, text) }
}

/** The host writes the command into a tag, unescaped. */
const SHELL_COMMAND = /^<shell .*?command="(.*?)">$/ms

function originOf(row: Row, text: string): Pick<UserEntry, "author" | "instructions" | "command"> {
  const { type, metadata } = row
  const source = metadata?.source
  if (type === "skill") return { author: "host", instructions: text }
  if (row.type === "shell") return { author: "tool", command: row.command }
  if (source === "shell") return { author: "tool", command: SHELL_COMMAND.exec(text.slice(0, 4000))?.[1] }
  if (source === "experimental_image_generate") return { author: "tool" }
  return source === "subagent" ? { author: "subagent" } : authorOf(text)
}

/** Migration splits the files attached to a V1 message into a row of their own. As one entry, both keep their ids. */
const isAttachment = (row: Row, previous: UserEntry): boolean =>
  previous.author === "user" && row.time.created === previous.created && !isOurs(row)

function attachedTo({ text, files = [], skills = [] }: UserRow): Pick<UserEntry, "attachments" | "instructions"> {
  const activated = skills.flatMap(({ name, text }) => (text ? { kind: "text" as const, name, text } : []))
  const attached = files.map(({ mime, data, name = mime }): Attachment => {
    const isText = mime === "text/plain" || mime === "application/x-directory"
    return isText
      ? { kind: "text", name, text: Buffer.from(data, "base64").toString() }
      : { kind: "media", name, mime, url: `data:${mime};base64,${data}` }
  })
  const instructions = [...activated.map((skill) => skill.text), ...(isSkillText(text) ? [text] : [])].join("\n")
  return { attachments: [...activated, ...attached], instructions: instructions || undefined }
}
