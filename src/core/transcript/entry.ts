import type { ModelRef } from "../model.ts"
import { type Key, orderOf } from "./key.ts"

/** One message of a session, in terms that hold on both hosts. */
export type Entry = UserEntry | StepEntry | CompactionEntry | CopyEntry | NoteEntry

interface EntryBase {
  readonly key: Key
  /** The host's id, good in this session only. */
  readonly id: string
  readonly created: number
}

/** A file that travels with a message or a result. `url` holds the data. `instructions` is the part of `text` that instructs. */
export type Attachment =
  | { readonly kind: "text"; readonly name: string; readonly text: string; readonly instructions?: string }
  | { readonly kind: "media"; readonly name: string; readonly mime: string; readonly url: string }

/**
 * Who wrote a message that reaches the model in the user's role. Only the user's starts a turn. A tool's is the output
 * of `!command` or of a background job. Whatever an adapter does not know is another plugin's.
 */
export type Author = "user" | "tool" | "subagent" | "host" | "plugin"

export interface UserEntry extends EntryBase {
  readonly kind: "user"
  readonly author: Author
  readonly text: string
  readonly attachments: readonly Attachment[]
  /** The part of the text or attachments that instructs the model, and that the host would not send again. */
  readonly instructions?: string
  /** For the output of `!command`: the command. */
  readonly command?: string
  /** The host made it, as a copy of the prompt whose turn overflowed the window and led to a compaction. */
  readonly isRepeat?: boolean
  /** Set by the projection: the number in the message's `[m12]`. */
  readonly tag?: number
  /** Set by the projection, which has put stubs in `text` and `attachments`: what an adapter has to replace. */
  readonly cropped?: {
    readonly words?: { readonly start: number; readonly end: number; readonly stub: string; readonly stored: string }
    /** Stubs, by the attachment's place. */
    readonly files: ReadonlyMap<number, string>
  }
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
  /** With `files`: the ids of the host's own snapshots from before and after the step. An aborted one may have no end. */
  readonly snapshots?: { readonly start?: string; readonly end?: string }
  /** Set by the projection: send this step without its reasoning. */
  readonly reasoningDropped?: boolean
}

/**
 * What a call does. `instruct` is one whose result tells the model what to do: a skill, an answer, or a rejection.
 * `context` is one of our own tools, `other` an MCP tool or another plugin's, and `unknown` a result that may hold the
 * user's words.
 */
export const EFFECTS = [
  "read",
  "search",
  "fetch",
  "write",
  "run",
  "todo",
  "delegate",
  "instruct",
  "context",
  "other",
  "unknown",
] as const

export type CallEffect = (typeof EFFECTS)[number]

export interface Call {
  readonly key: Key
  /** The provider's id for it, which may repeat. */
  readonly id: string
  /** Its real name. For a script that calls other tools, theirs, with commas between. */
  readonly tool: string
  /** For such a script: the tool that ran it, and each tool that it called. */
  readonly script?: { readonly runner: string; readonly tools: readonly string[] }
  readonly effect: CallEffect
  /** The files that it names. */
  readonly paths: readonly string[]
  readonly input: unknown
  readonly status: "running" | "ok" | "error"
  /** The result's text or, for a failed call, the error's. */
  readonly output: string
  readonly attachments: readonly Attachment[]
  /** The part of the result that instructs the model. No rule or prune takes it away. */
  readonly instructions?: string
  /** The provider ran it, and only the provider may write its result. */
  readonly byProvider?: boolean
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
  /** Earlier messages that the host still sends, but not as messages that we can edit. */
  readonly tailText?: string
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
  /** It was first sent as the end of a request. */
  readonly isReminder?: boolean
}

export const startsTurn = (entry: Entry): entry is UserEntry => entry.kind === "user" && entry.author === "user"

export const mediaIn = ({ attachments }: Pick<Call, "attachments">) =>
  attachments.filter((attachment) => attachment.kind === "media")

/** Whether the messages are those after a compaction. */
export const compactionOf = ([first]: readonly Entry[]): CompactionEntry | undefined =>
  first?.kind === "compaction" && first.done ? first : undefined

export const isStep = (entry: Entry): entry is StepEntry => entry.kind === "step"

export const isSigned = (entry: Entry): boolean => entry.kind === "step" && entry.signed

/** The conversation itself, without the messages that we posted. */
export const withoutCopies = (entries: readonly Entry[]): Entry[] => entries.filter((entry) => entry.kind !== "copy")

/** The rest of a step that is rebuilt from its words and calls alone. */
export const BARE_STEP = {
  kind: "step",
  reasoning: "",
  signed: false,
  model: { providerID: "", id: "" },
  status: "done",
  cost: 0,
} as const satisfies Partial<StepEntry>

/** The last message of the conversation. Our copies do not count: V2 gives them a new time on delivery. */
export const tipOf = (entries: readonly Entry[]): Key | null =>
  entries.findLast((entry) => entry.kind !== "copy")?.key ?? null

/** The part of a stored transcript that the host still sends: the last compaction, its tail, and all after it. */
export function windowOf(entries: readonly Entry[]): readonly Entry[] {
  const at = entries.findLastIndex((entry) => entry.kind === "compaction" && entry.done)
  const compaction = entries[at]
  if (compaction?.kind !== "compaction" || at === 0) return entries
  const tailAt = entries.findIndex((entry) => entry.key === compaction.tailStart)
  const tail = tailAt < 0 ? [] : entries.slice(tailAt, at).filter((entry) => entry.kind !== "compaction")
  return [compaction, ...tail, ...entries.slice(at + 1)]
}

/** How many leading messages two sessions share. What follows in either is its own. */
export function sharedLength(a: readonly Entry[], b: readonly Entry[]): number {
  const differs = a.findIndex((entry, index) => entry.key !== b[index]?.key)
  return differs < 0 ? a.length : differs
}

/** A session's own messages: those after the anchor that it was forked at. */
export function entriesAfter(entries: readonly Entry[], anchor: Key | null | undefined): readonly Entry[] {
  if (!anchor) return entries
  const at = entries.findLastIndex((entry) => entry.key === anchor)
  if (at >= 0) return entries.slice(at + 1)
  const order = orderOf(anchor)
  return entries.slice(entries.findLastIndex((entry) => entry.kind !== "copy" && orderOf(entry.key) <= order) + 1)
}

export const endOf = (entry: Entry): number => (entry.kind === "step" && entry.completed) || entry.created
