import { isReminder } from "./edit.ts"
import { type Entry, tipOf } from "./entry.ts"
import { type Key, momentOf } from "./key.ts"
import type { Ledger } from "./ledger.ts"

/**
 * Where a fork leaves its parent. A note sits after a message, so a fork that ends on that message
 * gets the note, unless it was cut off before the note's copy.
 */
export function forkPoint(parent: readonly Entry[], copied: readonly Entry[], ledger: Ledger) {
  const tip = tipOf(copied)
  const shown = (entries: readonly Entry[]) => entries.flatMap((entry) => (entry.kind === "copy" && entry.action) || [])
  const kept = new Set(shown(copied))
  const followsTip = (id: string) => ledger.editsOf(id).some(({ edit }) => edit.kind === "note" && edit.after === tip)
  const without = tipOf(parent) === tip ? [] : shown(parent).filter((id) => !kept.has(id) && followsTip(id))
  return { tip, without, reach: strandedAfter(tip, parent, ledger) }
}

/** The last of the messages that are gone from right after `tip`, and whose notes the parent now sends there. */
function strandedAfter(tip: Key | null, parent: readonly Entry[], ledger: Ledger): Key | undefined {
  const spoken = parent.filter((entry) => entry.kind !== "copy")
  const at = spoken.findIndex((entry) => entry.key === tip)
  if (at < 0 && (tip !== null || parent.length === 0)) return undefined
  const next = spoken[at + 1]?.created ?? Number.POSITIVE_INFINITY
  return ledger.edits
    .flatMap(({ edit }) => (edit.kind === "note" && !isReminder(edit) && edit.after) || [])
    .filter((after) => momentOf(after) > momentOf(tip) && momentOf(after) < next)
    .sort((a, b) => momentOf(a) - momentOf(b))
    .at(-1)
}
