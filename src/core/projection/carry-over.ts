// OpenCode's compaction replaces the window with a summary. Before it, a journal line names what must outlive that,
// and afterwards the projection puts those things back, right behind the summary.

import { excerpt, listSome } from "../format.ts"
import { isStepCrop } from "../journal/edit.ts"
import type { JournalLine, LineOf } from "../journal/line.ts"
import { currentVersionOf, currentVersions, type SessionEdit } from "../journal/session-journal.ts"
import { pinnedKeys } from "../policy/protection.ts"
import { currentRequest, newestTodoList, workingState } from "../policy/working-state.ts"
import { callsOf, callTitle } from "../transcript/call.ts"
import { type Call, compactionOf, type Entry, type NoteEntry } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { resultText } from "../transcript/text.ts"
import { textTokens, totalTokens } from "../transcript/tokens.ts"
import { partCrops, withoutParts } from "./cropped-parts.ts"
import { outlivesStub } from "./instructions.ts"
import { project } from "./project.ts"
import type { Projection } from "./projection.ts"
import { resolveEdits } from "./resolve.ts"
import type { WindowIndex } from "./window-index.ts"

export type PreparedLine = LineOf<"compaction.prepared">

/** The messages and results that were set aside to be put back. A step here has only those of its calls. */
export interface Past extends Pick<PreparedLine["data"], "request" | "fixed" | "ceiling"> {
  readonly entries: readonly Entry[]
}

/** What is put back takes half of the room that the compaction made, but within these bounds, in tokens. */
const CARRY_OVER = { least: 1000, most: 30_000 }

/**
 * The lines of the compactions that led to this window, oldest first. Each names the compaction that its own window
 * began with, so no clock is needed, and one that failed or was taken back is passed over:
 *
 *     lines:   A(from null)   B(from c1, failed)   C(from c1)   D(from c2, running)
 *     at c2:   A                                   C
 */
export function compactionsBefore(window: readonly Entry[], lines: readonly JournalLine[]): PreparedLine[] {
  let from: Key | null = compactionOf(window)?.key ?? null
  let earlier = from === null ? [] : lines.filter((line) => line.type === "compaction.prepared")
  const chain: PreparedLine[] = []
  while (from !== null) {
    const own = earlier.findIndex(({ data }) => data.from === from)
    earlier = earlier.slice(0, own < 0 ? undefined : own)
    const line = earlier.at(-1)
    if (line) chain.unshift(line)
    from = line?.data.from ?? null
  }
  return chain
}

/** A window's compaction and the older messages that it kept as messages. Empty if it has none. */
export function keptTail(window: readonly Entry[]): readonly Entry[] {
  const compaction = compactionOf(window)
  if (!compaction?.tailStart) return compaction ? [compaction] : []
  const end = window.findIndex((entry) => entry.created > compaction.created)
  return window.slice(0, end < 0 ? undefined : end)
}

/** What the next compaction of this window has to put back. With no `budget`, pruning is off and only pins count. */
export function toKeep(
  projection: Projection,
  budget: number | undefined,
): Pick<PreparedLine["data"], "kept" | "request"> {
  const { past } = projection.reading
  const earlier = past?.entries.filter((entry) => projection.windowIndex.indexOf(entry.key) === undefined) ?? []
  const pinned = pinnedKeys(projection)
  if (budget === undefined) return { kept: [...pinned], request: [] }
  const byUser = projection.edits.filter(({ edit }) => edit.kind === "pin" || edit.cause === "crop")
  // Dropped steps still leave their instructions, answer a request and outdate a todo list.
  const apartFromSteps = byUser.filter(({ edit }) => !isStepCrop(edit))
  const window = project(projection.window, apartFromSteps).filter((entry) => entry.kind !== "note")
  const { windowIndex } = projection
  const resolved = resolveEdits(windowIndex, byUser)
  const isDropped = ({ key }: Call) => resolved.isHidden(windowIndex.indexOf(key) ?? -1)
  const request = currentRequest([...earlier.filter(({ key }) => past?.request.includes(key)), ...window])
  const entries = [...earlier, ...window]
  const working = workingState({ sent: entries }, budget)
  const newest = newestTodoList(entries)
  const todos = newest && !isDropped(newest) ? newest : undefined
  const kept = entries.flatMap((entry) => {
    if (entry.kind === "step") {
      const instructs = (call: Call) => outlivesStub(call, call.stub === undefined ? "trim" : "crop") !== undefined
      return entry.calls.flatMap((call) => (call === todos || instructs(call) || pinned.has(call.key) ? call.key : []))
    }
    if (entry.kind !== "user") return []
    const hasFiles = entry.attachments.length > 0 && (working.has(entry.key) || pinned.has(entry.key))
    return request.includes(entry) || entry.instructions !== undefined || hasFiles ? entry.key : []
  })
  return { kept, request: request.map(({ key }) => key) }
}

/** The messages and results that the model does not get whole. */
export function hiddenKeys({ window, resolved }: Projection): Key[] {
  return window.flatMap((entry, index) => {
    const results = callsOf([entry]).map((call) => call.key)
    if (resolved.parts.has(entry.key)) return [entry.key]
    if (!resolved.isHidden(index)) return results.filter((key) => resolved.stubs.has(key))
    return entry.kind === "user" || entry.kind === "step" ? [entry.key, ...results] : []
  })
}

export function pastIn(transcript: readonly Entry[], window: readonly Entry[], lines: readonly JournalLine[]) {
  const prepared = compactionsBefore(window, lines).at(-1)?.data
  return prepared && { ...prepared, entries: picked(transcript, new Set(prepared.kept)) }
}

/** Only these messages and results. */
function picked(entries: readonly Entry[], keys: ReadonlySet<Key>): Entry[] {
  return entries.flatMap((entry): Entry[] => {
    if (entry.kind !== "step") return keys.has(entry.key) ? [entry] : []
    const calls = entry.calls.filter((call) => keys.has(call.key))
    if (keys.has(entry.key)) return [{ ...entry, calls }]
    return calls.length > 0 ? [{ ...entry, text: "", reasoning: "", calls }] : []
  })
}

interface Carried {
  /** The edit's, for a record or a pin. */
  readonly id: string
  readonly title: string
  readonly text: string
  /** How the model can ask for it. */
  readonly tag?: string
  /** A record, which needs no heading. */
  readonly isBare?: boolean
}

export interface CarryOver {
  readonly notes: readonly NoteEntry[]
  /** The titles of what did not fit. */
  readonly leftOut: readonly string[]
}

const NOTHING: CarryOver = { notes: [], leftOut: [] }

/** What follows the summary. It is the same in every request until an edit changes it. */
export function carryOver(windowIndex: WindowIndex, edits: readonly SessionEdit[], past: Past | undefined): CarryOver {
  const compaction = compactionOf(windowIndex.entries)
  if (!compaction) return NOTHING
  const groups = candidates(windowIndex, edits, past)
  const made = (past ? past.ceiling - past.fixed : 0) - totalTokens(keptTail(windowIndex.entries))
  let left = past ? Math.min(CARRY_OVER.most, Math.max(CARRY_OVER.least, made / 2)) : Number.POSITIVE_INFINITY

  const seen = new Set<string>()
  const leftOut: Carried[] = []
  const [request = [], ...others] = groups.map((group, rank) =>
    group.toReversed().flatMap((item) => {
      if (seen.has(item.text) || compaction.tailText?.includes(item.text)) return []
      seen.add(item.text)
      const fits = textTokens(item.text) <= left
      if (!fits) leftOut.push(item)
      // A request that is too long still shows how it begins.
      const text = fits ? item.text : rank === 0 ? `${item.text.slice(0, left).toWellFormed()}…` : ""
      const shown = item.isBare ? text : `[${item.title}, from before the compaction]\n${text}`
      if (text) left -= textTokens(shown)
      return text ? [noteOf(item.id, shown)] : []
    }),
  )
  const names = leftOut.map(({ title, tag }) => (tag ? `${title} (${tag})` : title))
  const missing = `[From before the compaction, there was no room to repeat in full: ${listSome(names, 20)}]`
  const notes = [...others.flatMap((group) => group.reverse()), ...request.reverse()]
  return { notes: names.length > 0 ? [...notes, noteOf("left-out", missing)] : notes, leftOut: names }
}

const noteOf = (id: string, text: string): NoteEntry => ({ kind: "note", key: id, id, created: 0, text })

/** The records of a session, undone ones too, so that `r2` always means the second. */
export const recordsIn = (edits: readonly SessionEdit[]): SessionEdit[] =>
  currentVersions(edits.filter(({ edit }) => edit.kind === "note" && edit.cause === "record"))

/** In groups, by their claim on the room. Within a group the newest has the first claim. */
function candidates(windowIndex: WindowIndex, edits: readonly SessionEdit[], past: Past | undefined): Carried[][] {
  const isGone = (key: Key) => windowIndex.indexOf(key) === undefined
  const crops = partCrops(edits)
  const entries = (past?.entries ?? [])
    .filter((entry) => isGone(entry.key))
    .map((entry) => (entry.kind === "user" ? withoutParts(entry, crops) : entry))
  const prompts = entries.filter((entry) => entry.kind === "user")
  const calls = callsOf(entries)
  const from = ({ key, tag }: { key: Key; tag?: number }, title: string, text: string, part = ""): Carried[] =>
    text.trim() ? [{ id: `kept-${key}${part}`, title, text, tag: tag === undefined ? undefined : `m${tag}` }] : []

  const records = recordsIn(edits).flatMap(({ id, edit, active }, place): Carried[] => {
    if (!active || edit.kind !== "note" || !windowIndex.isCompacted(edit.after)) return []
    return [{ id, title: excerpt(edit.text, 50), text: edit.text, tag: `r${place + 1}`, isBare: true }]
  })
  const pins = edits.flatMap(({ id, edit, active }): Carried[] => {
    if (!active || edit.kind !== "pin" || !isGone(edit.key)) return []
    const call = calls.find(({ key }) => key === edit.key)
    if (call) return from(call, `Result of ${callTitle(call)}, pinned by the user`, resultText(call))
    const text = edit.block ? currentVersionOf(edits, edit.block)?.edit.text : edit.text
    return text && windowIndex.isCompacted(edit.key) ? [{ id, title: "Pinned by the user", text }] : []
  })
  const instructions = entries.flatMap((entry) =>
    entry.kind === "user"
      ? from(entry, "Instructions", entry.instructions ?? "", "-instructions")
      : callsOf([entry]).flatMap((call) =>
          from(call, `Instructions that came with ${callTitle(call)}`, call.instructions ?? "", "-instructions"),
        ),
  )
  const files = prompts.flatMap((entry) =>
    entry.attachments.flatMap((file, place) => {
      const text = file.kind === "text" ? file.text : `(An image or document. Its id is m${entry.tag}.)`
      return entry.instructions?.includes(text) ? [] : from(entry, `Attached: ${file.name}`, text, `-${place}`)
    }),
  )
  const todos = newestTodoList(entries)
  return [
    prompts.flatMap((entry) =>
      past?.request.includes(entry.key) ? from(entry, "The user's request", entry.text) : [],
    ),
    records,
    pins,
    todos ? from(todos, "Your todo list", JSON.stringify(todos.input)) : [],
    instructions,
    files,
  ]
}
