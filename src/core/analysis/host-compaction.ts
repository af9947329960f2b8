// What OpenCode's own compaction would cost and leave, for comparing a session with one that has no plugin.
import { type Model, windowSize } from "../model.ts"
import { type Entry, isStep, startsTurn } from "../transcript/entry.ts"
import { entryTokens, resultTokens, totalTokens } from "../transcript/tokens.ts"
import { promptCost, type Tariff } from "./tariff.ts"

/** All in tokens. V2 keeps the newest turns beside its summary, with each result cut short. */
const SUMMARY = 1500
const TAIL = 15_000
const RESULT_IN_TAIL = 320
/** Of the window. */
const LARGEST_TAIL = 1 / 3

/** The summariser's request for a prompt of this size. */
export const compactionCost = (tariff: Tariff, tokens: number, cached = tokens): number =>
  promptCost(tariff, tokens, cached) + tariff.ratesAt(tokens).output * SUMMARY

/** The size of the first prompt after a compaction of these messages, which are all that came since the one before. */
export function sizeAfterCompaction(entries: readonly Entry[], fixed: number, model: Model | undefined): number {
  const said = entries.filter((entry) => entry.kind === "user" || entry.kind === "step")
  const tail = model?.tailTokens === undefined ? wholeTurns(said) : Math.min(model.tailTokens, totalTokens(said))
  return fixed + SUMMARY + Math.min(tail, windowSize(model) * LARGEST_TAIL)
}

/** If the tail would leave nothing to summarise, it is the last turn alone, and if that would too, it is empty. */
function wholeTurns(said: readonly Entry[]): number {
  let [tokens, lastTurn] = [0, 0]
  for (const entry of said.slice(1).reverse()) {
    tokens += tokensInTail(entry)
    if (!startsTurn(entry)) continue
    if (tokens >= TAIL) return tokens
    lastTurn ||= tokens
  }
  return lastTurn
}

const tokensInTail = (entry: Entry): number =>
  (isStep(entry) ? entry.calls : []).reduce(
    (tokens, call) => tokens - Math.max(0, resultTokens(call) - RESULT_IN_TAIL),
    entryTokens(entry),
  )
