import * as z from "zod/mini"
import type { Key } from "../transcript/key.ts"
import { textTokens } from "../transcript/tokens.ts"

export const KeySchema = z.string().check(z.regex(/^\d+[uacn]\d+(\.\d+)?$/))

/** Tokens that the edit took out of the request as it stood then, so that no token counts twice. Below zero if it adds. */
const freed = z.number()

/** Where the body starts in `text`, after the heading that introduces it to the model. */
const bodyAt = z.optional(z.number())

/** Of what a crop hides. It finds the original again in a request whose messages have no known keys. */
const hash = z.optional(z.string())

const Stub = z.object({
  kind: z.literal("stub"),
  cause: z.enum(["crop", "prune", "trim", "duplicate", "error"]),
  key: KeySchema,
  text: z.string(),
  /** Characters of the result to keep before `text`. A count, since the journal holds no tool output. */
  head: z.optional(z.number()),
  hash,
  freed,
})

const Part = z.object({
  kind: z.literal("part"),
  cause: z.literal("crop"),
  /** A message in the user's role. */
  key: KeySchema,
  /** An attachment's place, or offsets into the message's text, since the journal holds none of it. */
  of: z.union([z.int(), z.object({ start: z.int(), end: z.int() })]),
  text: z.string(),
  /** Of the message's whole text. */
  hash,
  freed,
})

const Range = z.object({
  kind: z.literal("range"),
  cause: z.enum(["crop", "prune", "trim", "summary"]),
  from: KeySchema,
  to: KeySchema,
  /** Messages inside the range that stay. */
  keep: z.array(KeySchema),
  text: z.string(),
  /** The number in a prune block's `[b2]`. */
  block: z.optional(z.number()),
  topic: z.optional(z.string()),
  bodyAt,
  hash,
  freed,
})

const Note = z.object({
  kind: z.literal("note"),
  cause: z.enum(["record", "summary", "files", "nudge", "acknowledgement"]),
  after: z.nullable(KeySchema),
  text: z.string(),
  bodyAt,
  /** The two lines of a record's heading, as the user left them. The second has the date and the model. */
  title: z.optional(z.string()),
  byline: z.optional(z.string()),
  freed,
})

const Pin = z.object({
  kind: z.literal("pin"),
  /** A message or a result. */
  key: KeySchema,
  /** Set to pin, in place of the message, the summary of a block that a later block took in. */
  block: z.optional(z.string()),
  /** A pinned message's own words, to put back after a compaction. */
  text: z.optional(z.string()),
  freed,
})

export const EditSchema = z.discriminatedUnion("kind", [Stub, Part, Range, Note, Pin])

/**
 * A change to what the model reads. The stored session stays as it is. A stub stands for one tool result, a part
 * for some of a message, a range for a run of messages,
 * a note adds a message, and a pin keeps something from all of them. `cause` says who made it
 * and why. `text` is exactly what the model gets, so whatever else needs a part of it has a field of its own.
 */
export type Edit = z.infer<typeof EditSchema>
export type StubEdit = z.infer<typeof Stub>
export type PartEdit = z.infer<typeof Part>
export type RangeEdit = z.infer<typeof Range>
export type NoteEdit = z.infer<typeof Note>
export type PinEdit = z.infer<typeof Pin>

/** Its line's id and its place in the line, as in `e_abc#0`. */
export type EditId = string

/** The newest message that an edit needs. A fork that did not copy it does not get the edit. */
export function reachOf(edit: Edit): Key | null {
  if (edit.kind === "range") return edit.to
  return edit.kind === "note" ? edit.after : edit.key
}

/** The oldest message that an edit changes or follows. The provider's cache holds up to there. */
export const startOf = (edit: Edit): Key | null => (edit.kind === "range" ? edit.from : reachOf(edit))

export const totalFreed = (edits: readonly Edit[]): number => edits.reduce((sum, edit) => sum + edit.freed, 0)

/** A note for the model alone, which the user's transcript does not show. */
export const isReminder = (edit: Edit): boolean =>
  edit.kind === "note" && (edit.cause === "nudge" || edit.cause === "acknowledgement")

export function noteEdit(cause: NoteEdit["cause"], after: Key | null, body: string, heading = ""): NoteEdit {
  const text = heading + body
  return { kind: "note", cause, after, text, bodyAt: heading.length, freed: -textTokens(text) }
}

/** The user can edit a record's heading with the rest, so it is read here, once. */
export function recordEdit(after: Key | null, text: string): NoteEdit {
  const [heading = "", title, byline] = /^(?:◆ )?([^\n]*)\n?([^\n]*)\n*/.exec(text) ?? []
  return { ...noteEdit("record", after, text.slice(heading.length), heading), title, byline }
}

/** An edit's text without its heading. */
export const bodyOf = (edit: Edit): string => edit.text?.slice("bodyAt" in edit ? edit.bodyAt : 0) ?? ""

/** Fills in, from its text, the fields that an edit stored by 0.1.0 lacks. The wording that it reads is that release's. */
export function withTextFields(edit: Edit): Edit {
  if (edit.kind === "pin" || edit.kind === "part" || isByRule(edit) || "bodyAt" in edit || "hash" in edit) return edit
  if (edit.kind !== "note" && edit.cause === "crop") return { ...edit, hash: edit.text.slice(-9, -1) }
  if (edit.kind === "stub") return edit
  if (edit.cause === "record") return { ...recordEdit(edit.after, edit.text), freed: edit.freed }
  if (edit.cause === "files") return { ...edit, bodyAt: "◇ ".length }
  return isReminder(edit) ? edit : { ...edit, bodyAt: edit.text.indexOf("\n") + 1 }
}

/** Made by a rule, so that no summary stands for what it hides. */
export const isByRule = (edit: Edit): boolean =>
  edit.kind !== "pin" && (edit.cause === "trim" || edit.cause === "duplicate" || edit.cause === "error")

/** A crop of steps, which unlike that of a turn starts with no prompt. */
export const isStepCrop = (edit: Edit): edit is RangeEdit & { cause: "crop" } =>
  edit.kind === "range" && edit.cause === "crop" && edit.from.includes("a")

/** Whether its text is prose that the user may rewrite. */
export const isRevisable = (edit: Edit): edit is (RangeEdit | NoteEdit) & { cause: "record" | "summary" | "prune" } =>
  (edit.kind === "range" || edit.kind === "note") && ["record", "summary", "prune"].includes(edit.cause)
