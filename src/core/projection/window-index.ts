import type { RangeEdit } from "../journal/edit.ts"
import { isAutomatic, type JournalLine } from "../journal/line.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import type { Entry } from "../transcript/entry.ts"
import { countBelow, entryKey, type Key, orderOf } from "../transcript/key.ts"

const createdOf = (entry: Entry): number => entry.created

/** Indexes into a window, both ends included. */
export interface IndexRange {
  readonly first: number
  readonly last: number
}

/**
 * Where keys fall in the window that the host sends. A key that is missing was either compacted,
 * and is still part of the past, or taken back by OpenCode's own undo, and is not.
 */
export class WindowIndex {
  private indexes: Map<Key, number> | undefined
  /** The edits of a line come together, and a trim can have thousands. */
  private judged: { readonly line: JournalLine; readonly holds: boolean } | undefined
  private readonly spans = new Map<RangeEdit, IndexRange | undefined>()
  private readonly compactedBefore: number

  constructor(readonly entries: readonly Entry[]) {
    const first = entries[0]
    this.compactedBefore = first?.kind === "compaction" && first.done ? first.created : Number.NEGATIVE_INFINITY
  }

  /** Of the message or, for a result, of its step. */
  indexOf(key: Key | null): number | undefined {
    if (key === null) return undefined
    const wanted = entryKey(key)
    // A window is nearly always in order of time, which spares a request from hashing all of its keys.
    const guess = this.indexes ? -1 : countBelow(this.entries, Number.parseInt(wanted, 10), createdOf)
    return guess >= 0 && this.entries[guess]?.key === wanted ? guess : this.indexAll().get(wanted)
  }

  entryOf(key: Key): Entry | undefined {
    return this.entries[this.indexOf(key) ?? -1]
  }

  /** Makes every later look-up take the same time, however long the window is. */
  indexAll(): ReadonlyMap<Key, number> {
    if (!this.indexes) {
      const indexes = new Map<Key, number>()
      this.entries.forEach((entry, index) => void indexes.set(entry.key, index))
      this.indexes = indexes
    }
    return this.indexes
  }

  isCompacted(key: Key | null): boolean {
    return (
      Number.isFinite(this.compactedBefore) && orderOf(key) < this.compactedBefore && this.indexOf(key) === undefined
    )
  }

  /** False for a prune, trim or nudge made at a point that this history no longer includes. */
  holds({ line }: SessionEdit): boolean {
    if (this.judged?.line !== line) {
      const { tip } = line.data
      this.judged = { line, holds: !isAutomatic(line) || this.indexOf(tip) !== undefined || this.isCompacted(tip) }
    }
    return this.judged.holds
  }

  /** What is left of a range. A compaction may have taken its start. */
  spanOf(edit: RangeEdit): IndexRange | undefined {
    if (this.spans.has(edit)) return this.spans.get(edit)
    const first = this.isCompacted(edit.from) ? 1 : this.indexOf(edit.from)
    const last = this.indexOf(edit.to)
    const span = first === undefined || last === undefined || last < first ? undefined : { first, last }
    this.spans.set(edit, span)
    return span
  }

  /** The index that a note placed after this key follows, or -1 at the very start. */
  after(key: Key | null): number {
    const index = this.indexOf(key)
    if (index !== undefined && this.entries[index]?.kind !== "compaction") return index
    const order = orderOf(key)
    const next = this.entries.findIndex((entry) => entry.kind !== "compaction" && entry.created > order)
    return (next < 0 ? this.entries.length : next) - 1
  }

  /** Whether the edit has anything left to act on. */
  reaches(applied: SessionEdit): boolean {
    const { edit } = applied
    if (!this.holds(applied)) return false
    if (edit.kind === "range") return this.spanOf(edit) !== undefined
    if (edit.kind === "note") return edit.cause === "record" || !this.isCompacted(edit.after)
    const outlivesCompaction = edit.kind === "pin" && edit.text !== undefined
    return this.indexOf(edit.key) !== undefined || (outlivesCompaction && this.isCompacted(edit.key))
  }
}
