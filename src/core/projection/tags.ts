import type { JournalLine, LineOf } from "../journal/line.ts"
import { type Call, compactionOf, type Entry } from "../transcript/entry.ts"
import { orderOf } from "../transcript/key.ts"
import { compactionsBefore, keptTail } from "./carry-over.ts"

/**
 * Ids count user messages and results from the start of the stored session, hidden ones included.
 * So an id needs no storage and means the same after a prune, a restart or a fork.
 */
export function countTags(entries: readonly Entry[]): number {
  let count = 0
  for (const entry of entries) count += entry.kind === "step" ? entry.calls.length : entry.kind === "user" ? 1 : 0
  return count
}

/** The first id in a window. After a compaction it follows from the count that was written down just before. */
export function firstTag(window: readonly Entry[], lines: readonly JournalLine[]): number {
  const compaction = compactionOf(window)
  if (!compaction) return 1
  const isEarlier = (line: JournalLine): line is LineOf<"ids.counted"> =>
    line.type === "ids.counted" && line.data.tip !== null && orderOf(line.data.tip) < compaction.created + 1
  const count = (compactionsBefore(window, lines).at(-1) ?? lines.findLast(isEarlier))?.data
  if (!count) return 1
  // The messages that the compaction kept were counted already.
  const counted = window.findIndex((entry) => entry.key === count.tip) + 1
  const tail = counted > 0 ? window.slice(0, counted) : keptTail(window)
  return Math.max(1, count.next - countTags(tail))
}

export function withTags(entries: readonly Entry[], first: number): Entry[] {
  let next = first
  const tagCall = (call: Call): Call => ({ ...call, tag: next++ })
  return entries.map((entry) => {
    if (entry.kind === "user") return { ...entry, tag: next++ }
    return entry.kind === "step" && entry.calls.length > 0 ? { ...entry, calls: entry.calls.map(tagCall) } : entry
  })
}

export type TagRef = { readonly kind: "message" | "block"; readonly number: number }

/** Reads `m12` or `b2` however a model writes it: `[m12]`, `M0012`, `(b2)`, or a bare 12. */
export function parseTag(text: string): TagRef | undefined {
  const match = /^[\s[(<]*([mb]?)\s*(\d{1,12})[\s\])>]*$/i.exec(text)
  return match ? { kind: match[1]?.toLowerCase() === "b" ? "block" : "message", number: Number(match[2]) } : undefined
}

/** The user message or result with this id, in entries that have their tags. */
export function findTag(entries: readonly Entry[], tag: number): { index: number; call?: Call } | undefined {
  for (const [index, entry] of entries.entries()) {
    if (entry.kind === "user" && entry.tag === tag) return { index }
    const call = entry.kind === "step" ? entry.calls.find((candidate) => candidate.tag === tag) : undefined
    if (call) return { index, call }
  }
  return undefined
}
