import type { StubEdit } from "../journal/edit.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import type { ThinkingModel } from "../model.ts"
import { type Call, type Entry, type NoteEntry, type StepEntry, startsTurn } from "../transcript/entry.ts"
import { carryOver, type Past } from "./carry-over.ts"
import { withoutParts } from "./cropped-parts.ts"
import { outlivesStub, stillApplies } from "./instructions.ts"
import { type ResolvedEdits, resolveEdits } from "./resolve.ts"
import { hasBoundThinking, staleThinking } from "./thinking.ts"
import { WindowIndex } from "./window-index.ts"

export interface ProjectionOptions {
  /** The model that will read it, which decides what becomes of signed thinking. */
  readonly model?: ThinkingModel
  /** The window is about to be answered, so its last user message and its newest step stay as they are. */
  readonly answering?: boolean
  /** Some of the session's edits are left out, so none of its bound thinking can be trusted. */
  readonly incomplete?: boolean
  /** What was set aside before the compaction that the window begins with. */
  readonly past?: Past
  /** The same window's, if the caller has them already. */
  readonly windowIndex?: WindowIndex
}

/** What a model reads in place of a window. Entries that no edit touches keep their identity. */
export function project(
  window: readonly Entry[],
  edits: readonly SessionEdit[],
  { model, answering, incomplete, past, windowIndex = new WindowIndex(window) }: ProjectionOptions = {},
): Entry[] {
  const resolved = resolveEdits(windowIndex, edits, answering ? untouchable(window) : [])
  const isBound = hasBoundThinking(model, window)
  const stale = isBound && !incomplete ? staleThinking(windowIndex, edits) : undefined
  let journalled: Set<string> | undefined
  const isJournalled = (action: string) => {
    journalled ??= new Set(edits.map((applied) => applied.line.id))
    return journalled.has(action)
  }

  const sent: Entry[] = []
  const repeated = new Set<string>()
  const sendNotesAfter = (index: number) => {
    if (index === 0) sent.push(...carryOver(windowIndex, edits, past).notes)
    const notes = resolved.notes.get(index)
    if (notes) sent.push(...notes)
  }
  sendNotesAfter(-1)
  window.forEach((entry, index) => {
    if (entry.kind === "copy") {
      // A copy that no line accounts for is all that is left of a record whose journal was lost.
      if (entry.action !== undefined && !isJournalled(entry.action)) sent.push(entry)
    } else if (!resolved.isHidden(index)) {
      const edited =
        entry.kind === "step"
          ? editStep(entry, resolved, repeated, stale?.has(index) ?? (isBound && entry.signed))
          : entry.kind === "user"
            ? withoutParts(entry, resolved.parts)
            : entry
      if (edited) sent.push(edited)
    }
    sendNotesAfter(index)
  })
  if (answering && awaitsAnswer(window) && !awaitsAnswer(sent)) sent.push(CARRY_ON)
  return sent
}

/** Closes a request whose last message was one of our hidden copies. */
const CARRY_ON: NoteEntry = { kind: "note", key: "carry-on", id: "carry-on", created: 0, text: "[No new message.]" }

function untouchable(window: readonly Entry[]): number[] {
  const lastUser = window.findLastIndex((entry) => entry.kind === "user")
  const lastStep = window.findLastIndex((entry) => entry.kind === "step")
  return [window.findLastIndex(startsTurn), lastUser, lastStep > lastUser ? lastStep : -1]
}

function editStep(
  step: StepEntry,
  { stubs }: ResolvedEdits,
  repeated: Set<string>,
  dropReasoning: boolean,
): StepEntry | undefined {
  if (dropReasoning && step.calls.length === 0 && step.text.trim() === "") return undefined
  const edited = dropReasoning ? { ...step, reasoningDropped: true } : step
  if (stubs.size === 0) return edited
  const calls = step.calls.map((call) => stubbed(call, stubs.get(call.key)?.edit, repeated))
  return calls.every((call, place) => call === step.calls[place]) ? edited : { ...edited, calls }
}

function stubbed(call: Call, edit: StubEdit | undefined, repeated: Set<string>): Call {
  if (!edit || call.status === "running" || call.byProvider) return call
  const head = edit.head ? call.output.slice(0, edit.head).toWellFormed() : ""
  const instructions = outlivesStub(call, edit.cause)
  return { ...call, stub: head + edit.text + (instructions ? stillApplies([instructions], repeated) : "") }
}

/** Whether the messages end as providers require: with a user message or a tool result. */
function awaitsAnswer(entries: readonly Entry[]): boolean {
  const last = entries.at(-1)
  return last !== undefined && (last.kind !== "step" || last.calls.length > 0)
}

/** Why a provider would reject `sent` although it would take `window`, if it would. */
export function requestFault(window: readonly Entry[], sent: readonly Entry[]): string | undefined {
  const request = window.findLast(startsTurn)
  if (request && sent.findLast(startsTurn)?.key !== request.key) return "the last user message is missing"
  if (awaitsAnswer(window) && !awaitsAnswer(sent)) return "it does not end with a user message or a result"
  const isBlank = (text: string | undefined) => text !== undefined && !/\S/.test(text)
  for (const entry of sent) {
    if (entry.kind === "note" && isBlank(entry.text)) return "a note is blank"
    if (entry.kind === "step" && entry.calls.some((call) => isBlank(call.stub))) return "a stub is blank"
  }
  return undefined
}
