import { type Entry, orderOf, startsTurn } from "../../core/index.ts"
import type { HistoryRow, Turn } from "./row.ts"

/** By first message. While a reply streams, only its own turn is built again. */
const built = new WeakMap<Entry, Turn>()

/** The turns of `entries[from..until]`. A compaction is a turn of its own, so that no fold hides it. */
export function turnsOf(entries: readonly Entry[], from = 0, until = entries.length): Turn[] {
  const turns: Turn[] = []
  let start = from
  for (let index = from + 1; index <= until; index++) {
    const entry = index < until ? entries[index] : undefined
    if (entry && !startsTurn(entry) && entry.kind !== "compaction" && entries[start]?.kind !== "compaction") continue
    turns.push(turnAt(entries, start, index))
    start = index
  }
  return turns
}

function turnAt(entries: readonly Entry[], start: number, end: number): Turn {
  const first = entries[start]
  const known = first && built.get(first)
  const isSame = (entry: Entry, place: number) => entry === entries[start + place]
  if (known?.entries.length === end - start && known.entries.every(isSame)) return known

  const own = entries.slice(start, end)
  const rows: HistoryRow[] = []
  for (const entry of own) {
    // V2 gives a copy a new time on delivery, so it takes that of the message before it.
    const order = (entry.kind === "copy" && rows.at(-1)?.order) || orderOf(entry.key)
    rows.push({ kind: "message", id: entry.key, order, entry })
    if (entry.kind === "step")
      for (const call of entry.calls) rows.push({ kind: "call", id: call.key, order, entry, call })
  }
  const [top] = rows
  const turn = { entries: own, head: top?.kind === "message" && top.entry.kind === "user" ? top : undefined, rows }
  if (first) built.set(first, turn)
  return turn
}
