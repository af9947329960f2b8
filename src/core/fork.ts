import { type Entry, tipOf } from "./entry.ts"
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
  return { tip, without }
}
