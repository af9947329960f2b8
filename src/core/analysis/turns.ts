import { type Entry, startsTurn } from "../transcript/entry.ts"

/** By first message. While a reply streams, the other turns keep their identity, and so does what is made from them. */
const known = new WeakMap<Entry, readonly Entry[]>()

/** `entries[from..until]` in turns: a user message and what answers it. A compaction is a turn of its own. */
export function splitTurns(entries: readonly Entry[], from = 0, until = entries.length): (readonly Entry[])[] {
  const turns: (readonly Entry[])[] = []
  for (let start = from, end = from + 1; end <= until; end++) {
    const first = entries[start] as Entry
    const next = end < until ? entries[end] : undefined
    if (next && !startsTurn(next) && next.kind !== "compaction" && first.kind !== "compaction") continue
    const before = known.get(first)
    const isSame = before?.length === end - start && before.every((entry, place) => entry === entries[start + place])
    const turn = isSame ? before : entries.slice(start, end)
    known.set(first, turn)
    turns.push(turn)
    start = end
  }
  return turns
}
