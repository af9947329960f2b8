import { stubEdit } from "../crop.ts"
import type { StubEdit } from "../edit.ts"
import type { Call, Entry } from "../entry.ts"
import type { CacheRates } from "../price.ts"
import { entryTokens, resultTokens, textTokens } from "../tokens.ts"
import type { CallTest } from "./guards.ts"

/** The result's id follows it in the request. */
export const TRIMMED = "[trimmed; recall this id to read it]"
const STUB_TOKENS = textTokens(TRIMMED)
/** Requests within which a batch has to pay for the cache that it breaks. */
const HORIZON = 10

export interface TrimPolicy {
  readonly keepSteps: number
  readonly rates: CacheRates
  readonly canStub: CallTest
  /** Set when compaction is near: a batch that frees this much is worth it at any price. */
  readonly rescue?: number
}

/** The old results to stub now. Usually none: a batch waits until it pays back. */
export function planTrim(sent: readonly Entry[], { keepSteps, rates, canStub, rescue }: TrimPolicy): StubEdit[] {
  const old: Call[] = []
  let best = { gain: 0, count: 0 }
  let steps = 0
  let behind = 0
  let freed = 0
  for (let index = sent.length - 1; index >= 0; index--) {
    const entry = sent[index]
    if (!entry) continue
    if (entry.kind === "step") steps++
    // The newest step is not in the cache yet, so it costs the same either way.
    if (steps > 1) behind += entryTokens(entry)
    if (entry.kind !== "step" || steps <= keepSteps) continue
    for (const call of entry.calls) {
      const saving = resultTokens(call) - STUB_TOKENS
      if (saving <= STUB_TOKENS || !canStub(call)) continue
      old.push(call)
      freed += saving
    }
    const gain = rates.read * freed * HORIZON - (rates.write - rates.read) * (behind - freed)
    if (gain > best.gain) best = { gain, count: old.length }
  }
  const batch = rescue !== undefined && freed >= rescue ? old : old.slice(0, best.count)
  return batch.reverse().map((call) => stubEdit(call, "trim", TRIMMED))
}
