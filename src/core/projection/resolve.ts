import { type EditId, isReminder, isStepCrop, type PinEdit, type RangeEdit, type StubEdit } from "../journal/edit.ts"
import { currentVersionOf, ofKind, type SessionEdit } from "../journal/session-journal.ts"
import type { Entry, NoteEntry } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { type PartCrops, partCrops, withoutParts } from "./cropped-parts.ts"
import { instructionsIn, stillApplies } from "./instructions.ts"
import type { IndexRange, WindowIndex } from "./window-index.ts"

export interface PlacedRange extends IndexRange {
  readonly applied: SessionEdit<RangeEdit>
  /** Inside a wider or newer range, so its text is not sent. */
  readonly absorbed: boolean
}

/** A session's active edits, resolved against one window. The projection and the screen both read it. */
export interface ResolvedEdits {
  /** By index in the window. */
  isHidden(index: number): boolean
  /** By result. */
  readonly stubs: ReadonlyMap<Key, SessionEdit<StubEdit>>
  /** The crops of parts, by message. */
  readonly parts: PartCrops
  /** Messages, results and blocks that are pinned, each with its pin. */
  readonly pins: ReadonlyMap<Key | EditId, SessionEdit>
  /** In order, the outer before the inner. */
  readonly ranges: readonly PlacedRange[]
  /** By the index that they follow, -1 for the start. */
  readonly notes: ReadonlyMap<number, readonly NoteEntry[]>
}

/** `untouchable` are indexes that stay whatever covers them. */
export function resolveEdits(
  windowIndex: WindowIndex,
  edits: readonly SessionEdit[],
  untouchable: readonly number[] = [],
): ResolvedEdits {
  const live = edits.filter((applied) => applied.active && windowIndex.reaches(applied))
  const pinned = ({ key, block }: PinEdit) => (block ? (currentVersionOf(edits, block)?.id ?? block) : key)
  const pins = new Map(live.filter(ofKind("pin")).map((applied) => [pinned(applied.edit), applied]))
  const parts = partCrops(edits)
  const ranges = placeRanges(windowIndex, live.filter(ofKind("range")))

  const cover = coverage(windowIndex, ranges)
  for (const index of untouchable) cover[index] = 0
  for (const { edit } of pins.values()) if (!edit.block) cover[windowIndex.indexOf(edit.key) ?? -1] = 0
  const isHidden = (index: number) => (cover[index] ?? 0) > 0

  const stubs = new Map<Key, SessionEdit<StubEdit>>()
  for (const applied of live.filter(ofKind("stub"))) {
    if (stubs.get(applied.edit.key)?.edit.cause !== "crop") stubs.set(applied.edit.key, applied)
  }
  for (const key of pins.keys()) stubs.delete(key)
  for (const index of untouchable) {
    const entry = windowIndex.entries[index]
    if (entry?.kind === "step") for (const call of entry.calls) stubs.delete(call.key)
  }

  const notes = new Map<number, NoteEntry[]>()
  const addNote = (after: number, { id, line, edit }: SessionEdit, text: string) => {
    const historic = edit.kind !== "pin" && edit.cause !== "record" && !isReminder(edit)
    const note = { kind: "note", key: id, id, created: line.ts, text, historic, isReminder: isReminder(edit) } as const
    notes.set(after, [...(notes.get(after) ?? []), note])
  }
  // A dropped turn takes its instructions with it. Dropped steps leave theirs.
  const dropped = coverage(
    windowIndex,
    ranges.filter(({ applied }) => applied.edit.cause === "crop" && !isStepCrop(applied.edit)),
  )
  const repeated = new Set<string>()
  const isCropped = (key: Key) => stubs.get(key)?.edit.cause === "crop"
  for (const range of ranges) {
    if (range.absorbed && !pins.has(range.applied.id)) continue
    const hidden: Entry[] = []
    for (let index = range.first; index <= range.last; index++) {
      const entry = windowIndex.entries[index] as Entry
      if (isHidden(index) && !dropped[index]) hidden.push(entry.kind === "user" ? withoutParts(entry, parts) : entry)
    }
    let start = range.first
    while (start < range.last && !isHidden(start)) start++
    addNote(start, range.applied, range.applied.edit.text + stillApplies(instructionsIn(hidden, isCropped), repeated))
  }
  for (const applied of live) {
    const { edit } = applied
    if (edit.kind !== "note" || windowIndex.isCompacted(edit.after)) continue
    const after = windowIndex.after(edit.after)
    if (!isReminder(edit) || !isHidden(after)) addNote(after, applied, edit.text)
  }
  return { isHidden, stubs, parts, pins, ranges, notes }
}

function placeRanges(windowIndex: WindowIndex, ranges: readonly SessionEdit<RangeEdit>[]): PlacedRange[] {
  let reached = -1
  let reachedByUser = -1
  return ranges
    .flatMap((applied) => {
      const span = windowIndex.spanOf(applied.edit)
      return span ? [{ applied, ...span }] : []
    })
    .reverse()
    .sort((a, b) => a.first - b.first || b.last - a.last)
    .map((range) => {
      // The model's blocks flow around a summary that the user confirmed.
      const { cause } = range.applied.edit
      const absorbed = range.last <= (cause === "summary" ? reachedByUser : reached)
      reached = Math.max(reached, range.last)
      if (cause === "crop" || cause === "summary") reachedByUser = Math.max(reachedByUser, range.last)
      return { ...range, absorbed }
    })
}

/** How many ranges hide each message. Summed from differences, so that nesting costs nothing. */
function coverage(windowIndex: WindowIndex, ranges: readonly PlacedRange[]): Int32Array {
  const cover = new Int32Array(ranges.length > 0 ? windowIndex.entries.length + 1 : 0)
  const add = (first: number, last: number, count: number) => {
    cover[first] = (cover[first] ?? 0) + count
    cover[last + 1] = (cover[last + 1] ?? 0) - count
  }
  for (const { first, last, applied } of ranges) {
    add(first, last, 1)
    for (const key of applied.edit.keep) {
      const index = windowIndex.indexOf(key)
      if (index !== undefined) add(index, index, -1)
    }
  }
  for (let index = 1; index < cover.length; index++) cover[index] = (cover[index] ?? 0) + (cover[index - 1] ?? 0)
  return cover
}
