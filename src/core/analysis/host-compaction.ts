// What OpenCode's own compaction would cost and leave, for comparing a session with one that has no plugin.
import { type Entry, startsTurn } from "../transcript/entry.ts"
import { entryTokens, resultTokens } from "../transcript/tokens.ts"
import { promptCost, type Tariff } from "./tariff.ts"

/** All in tokens. The host keeps the newest turns beside its summary, with each result cut short. */
const SUMMARY = 1500
const TAIL = 15_000
const RESULT_IN_TAIL = 320
/** Of the size at which the host compacts. */
const LARGEST_TAIL = 0.25

/** The summariser's request for a prompt of this size. */
export const compactionCost = (tariff: Tariff, tokens: number, cached = tokens): number =>
  promptCost(tariff, tokens, cached) + tariff.ratesAt(tokens).output * SUMMARY

/** The size of the first prompt after a compaction of the entries before `end`. */
export function sizeAfterCompaction(entries: readonly Entry[], end: number, fixed: number, ceiling: number): number {
  const most = ceiling * LARGEST_TAIL
  let tail = 0
  for (let index = end - 1; index >= 0 && tail < most; index--) {
    const entry = entries[index] as Entry
    tail += entryTokens(entry)
    for (const call of entry.kind === "step" ? entry.calls : [])
      tail -= Math.max(0, resultTokens(call) - RESULT_IN_TAIL)
    if (tail >= TAIL && startsTurn(entry)) break
  }
  return fixed + SUMMARY + Math.min(tail, most)
}
