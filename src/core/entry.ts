import type { Key } from "./key.ts"
import type { ModelRef } from "./model.ts"

/** One message of a session, in terms that hold on both hosts. */
export type Entry = UserEntry | StepEntry | CompactionEntry | CopyEntry | NoteEntry

interface EntryBase {
  readonly key: Key
  /** The host's id, good in this session only. */
  readonly id: string
  readonly created: number
}

export interface UserEntry extends EntryBase {
  readonly kind: "user"
  /** What the user typed. */
  readonly text: string
  /** Characters of attached text files, which are sent too. */
  readonly attachedChars: number
  readonly images: number
  /** Written by the host, such as the prompt to continue after a compaction. It does not start a turn. */
  readonly synthetic: boolean
  /** Set by the projection: the number in the message's `[m12]`. */
  readonly tag?: number
}

/** As the provider reported it. `input` leaves out cached tokens and `output` leaves out reasoning. */
export interface Usage {
  readonly input: number
  readonly output: number
  readonly reasoning: number
  readonly cacheRead: number
  readonly cacheWrite: number
}

/** One reply of the model with the results of its calls. Edits keep or remove it whole. */
export interface StepEntry extends EntryBase {
  readonly kind: "step"
  readonly text: string
  readonly reasoning: string
  /** The reasoning carries an Anthropic-style signature. */
  readonly signed: boolean
  readonly calls: readonly Call[]
  readonly model: ModelRef
  readonly status: "running" | "done" | "aborted" | "failed"
  readonly error?: string
  readonly usage?: Usage
  readonly cost: number
  readonly completed?: number
  readonly reasoningTime?: { readonly start: number; readonly end: number }
  /** Files that the host saw change during this step, whatever changed them. */
  readonly files?: readonly string[]
  /** Set by the projection: send this step without its reasoning. */
  readonly reasoningDropped?: boolean
}

export interface Call {
  readonly key: Key
  readonly tool: string
  readonly input: unknown
  readonly status: "running" | "ok" | "error"
  /** The result's text or, for a failed call, the error's. */
  readonly output: string
  readonly images: number
  /** The host itself no longer sends this output. */
  readonly cleared?: boolean
  readonly started?: number
  readonly ended?: number
  /** The session of the subagent that this call ran. */
  readonly child?: string
  /** Set by the projection: send this in place of the text, the error and the attachments. */
  readonly stub?: string
  /** Set by the projection: the number in the result's `[m12]`. */
  readonly tag?: number
}

export interface CompactionEntry extends EntryBase {
  readonly kind: "compaction"
  readonly summary: string
  /** A compaction that failed, or is still running, changes nothing. */
  readonly done: boolean
  /** The first earlier message that the host still sends as a message. */
  readonly tailStart?: Key
  readonly cost: number
}

/** A message that we posted for the user to read. The journal, not this copy, decides what the model gets. */
export interface CopyEntry extends EntryBase {
  readonly kind: "copy"
  /** The journal line that it shows. The answer to a command has none, and is never sent. */
  readonly action: string | undefined
  readonly text: string
}

/** A user-role message that exists only in a projection. Its `key` and `id` are its edit's id. */
export interface NoteEntry extends EntryBase {
  readonly kind: "note"
  readonly text: string
  /** Part of the history around it, so it shares that history's fate in a compaction. Not a record, pin or reminder. */
  readonly historic?: boolean
}

export const startsTurn = (entry: Entry): entry is UserEntry => entry.kind === "user" && !entry.synthetic

export const isStep = (entry: Entry): entry is StepEntry => entry.kind === "step"

export const isSigned = (entry: Entry): boolean => entry.kind === "step" && entry.signed

/** The last message of the conversation. Our copies do not count: V2 gives them a new time on delivery. */
export const tipOf = (entries: readonly Entry[]): Key | null =>
  entries.findLast((entry) => entry.kind !== "copy")?.key ?? null

/** The part of a stored transcript that the host still sends: the last compaction, its tail, and all after it. */
export function windowOf(entries: readonly Entry[]): readonly Entry[] {
  const at = entries.findLastIndex((entry) => entry.kind === "compaction" && entry.done)
  const compaction = entries[at]
  if (compaction?.kind !== "compaction") return entries
  const tailAt = entries.findIndex((entry) => entry.key === compaction.tailStart)
  const tail = tailAt < 0 ? [] : entries.slice(tailAt, at).filter((entry) => entry.kind !== "compaction")
  return [compaction, ...tail, ...entries.slice(at + 1)]
}

/** How many leading messages two sessions share. What follows in either is its own. */
export function sharedLength(a: readonly Entry[], b: readonly Entry[]): number {
  const differs = a.findIndex((entry, index) => entry.key !== b[index]?.key)
  return differs < 0 ? a.length : differs
}
