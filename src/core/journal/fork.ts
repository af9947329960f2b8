import { compactionsBefore } from "../projection/carry-over.ts"
import { type Entry, entriesAfter, tipOf, windowOf, withoutCopies } from "../transcript/entry.ts"
import { entryKey, type Key, orderOf } from "../transcript/key.ts"
import { isReminder, reachOf } from "./edit.ts"
import type { JournalLine } from "./line.ts"
import type { SessionJournal } from "./session-journal.ts"

/**
 * Where a fork leaves its parent. A note sits after a message, so a fork that ends on that message
 * gets the note, unless it was cut off before the note's copy.
 *
 *     parent   m1 ─ m2 ─ ◆ copy of line e7 ─ m3
 *     fork A   m1 ─ m2 ─ ◆                       tip m2
 *     fork B   m1 ─ m2                           tip m2, without e7
 */
export function forkPoint(parent: readonly Entry[], copied: readonly Entry[], journal: SessionJournal) {
  const tip = tipOf(copied)
  const shown = (entries: readonly Entry[]) => entries.flatMap((entry) => (entry.kind === "copy" && entry.action) || [])
  const kept = new Set(shown(copied))
  const followsTip = (id: string) => journal.editsOf(id).some(({ edit }) => edit.kind === "note" && edit.after === tip)
  const without = tipOf(parent) === tip ? [] : shown(parent).filter((id) => !kept.has(id) && followsTip(id))

  // After the clock was set back, the last message is not the latest, and some that were not copied are earlier.
  const compacted = compactionsBefore(windowOf(copied), journal.lines).flatMap(({ data }) => [
    data.tip,
    ...data.archived,
  ])
  const spoken = copied.flatMap((entry) => (entry.kind === "copy" ? [] : entry.key))
  const latest = [...spoken, ...compacted, revertedAfter(tip, parent, journal) ?? null].reduce(later, tip)
  const left = new Set(entriesAfter(parent, tip).map((entry) => entry.key))
  for (const { edit, line } of tip === null ? [] : journal.edits) {
    const needs = reachOf(edit)
    const looksCopied = needs !== null && left.has(entryKey(needs)) && orderOf(needs) <= orderOf(latest)
    if (edit.kind === "note" && looksCopied) without.push(line.id)
  }
  return { tip, without, reach: latest === tip || latest === null ? undefined : latest }
}

const later = (one: Key | null, other: Key | null) => (orderOf(other) > orderOf(one) ? other : one)

/** The time of a fork by the journal's clock, which never goes back although the machine's may. */
export const forkTime = (created: number, journal: readonly JournalLine[]): number =>
  Math.max(created, journal.at(-1)?.ts ?? 0)

/**
 * The last message that OpenCode's own undo took back from right after `tip`, and that a note follows. With `tip` at
 * m2 in `m1 m2 (m3 m4 ◆) m5`, it is m4.
 */
function revertedAfter(tip: Key | null, parent: readonly Entry[], journal: SessionJournal): Key | undefined {
  const spoken = withoutCopies(parent)
  const at = spoken.findIndex((entry) => entry.key === tip)
  if (at < 0 && (tip !== null || parent.length === 0)) return undefined
  const next = spoken[at + 1]?.created ?? Number.POSITIVE_INFINITY
  return journal.edits
    .flatMap(({ edit }) => (edit.kind === "note" && !isReminder(edit) && edit.after) || [])
    .filter((after) => orderOf(after) > orderOf(tip) && orderOf(after) < next)
    .sort((a, b) => orderOf(a) - orderOf(b))
    .at(-1)
}
