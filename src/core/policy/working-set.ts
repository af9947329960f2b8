// The reads and edits that the model's next edits are likely to quote. The rules leave them, and the model may prune them.
import { refetchesIn } from "../analysis/refetches.ts"
import type { Projection } from "../projection/projection.ts"
import { callsOf, fileNamesOf } from "../transcript/call.ts"
import type { Call, Entry } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { inputTokens, resultTokens } from "../transcript/tokens.ts"

/** Of the budget. */
const SHARE = 0.12
/** Each result that the model had to get back makes the set this much larger, up to `WIDEST` times its share. */
const WIDENING = 1.25
const WIDEST = 4
/** A model that has read more files than this for each edit is still gathering, and has yet to use what it read. */
const FILES_FOR_AN_EDIT = 4
/** How many of the newest messages tell how files are being used. */
const HISTORY = 400
/** Messages for which a result that the model got back stays, whatever room there is. */
const REFETCH_STAYS = 100
/** A file that was edited keeps its rank this many times longer. */
const EDITED_WEIGHT = 4
/** How much a result's size counts against it, as an exponent. How long its file has been idle counts in full. */
const SIZE_WEIGHT = 0.25

/** `calls` are those that a rule could hide. */
export function workingSet(projection: Projection, calls: readonly Call[], budget: number): Set<Key> {
  const { window, windowIndex } = projection
  const ageOf = (key: Key) => window.length - 1 - (windowIndex.indexOf(key) ?? 0)
  const refetches = [...refetchesIn(projection, HISTORY)]
  const { idle, edited, edits } = fileUses(window.slice(-HISTORY))
  const gathering = Math.max(1, idle.size / (edits + 1) / FILES_FOR_AN_EDIT)
  const shareFor = (widening: number) => budget * SHARE * Math.min(WIDEST, widening)
  // Gathering makes room for more results, and only evidence makes room for a larger one.
  const largest = shareFor(WIDENING ** refetches.length)
  let room = shareFor(gathering * WIDENING ** refetches.length)

  const kept = new Set(refetches.filter((key) => ageOf(key) < REFETCH_STAYS))
  const ranked = calls.flatMap((call) => {
    const files = call.status === "ok" && !kept.has(call.key) ? fileNamesOf(call) : []
    if (files.length === 0) return []
    const tokens = resultTokens(call) + inputTokens(call)
    const idleness = files.map(
      (file) => ((idle.get(file) ?? ageOf(call.key)) + 1) / (edited.has(file) ? EDITED_WEIGHT : 1),
    )
    return { key: call.key, tokens, rank: Math.min(...idleness) * tokens ** SIZE_WEIGHT }
  })
  for (const { key, tokens } of ranked.sort((a, b) => a.rank - b.rank)) {
    if (tokens > Math.min(room, largest)) continue
    room -= tokens
    kept.add(key)
  }
  return kept
}

/** How many messages ago each file was last read or changed, which files were changed, and in how many calls. */
function fileUses(entries: readonly Entry[]) {
  const idle = new Map<string, number>()
  entries.forEach((entry, index) => {
    for (const file of callsOf([entry]).flatMap(fileNamesOf)) idle.set(file, entries.length - 1 - index)
  })
  const writes = callsOf(entries).filter((call) => call.effect === "write")
  return { idle, edited: new Set(writes.flatMap(fileNamesOf)), edits: writes.length }
}
