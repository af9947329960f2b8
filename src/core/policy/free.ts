// The cheapest safe way to free so many tokens.

import { CacheState } from "../analysis/cache.ts"
import { priceAt } from "../analysis/price.ts"
import { totalFreed } from "../journal/edit.ts"
import type { Session } from "../session.ts"
import { callsOf } from "../transcript/call.ts"
import { entryKey, type Key } from "../transcript/key.ts"
import { entryTokens } from "../transcript/tokens.ts"
import {
  CROP_STUB_TOKENS,
  type CroppableResult,
  type CropRules,
  croppableResults,
  isDroppableStep,
  PROTECTION_TEXT,
  titleOf,
} from "./crop.ts"
import { type CropMark, cropEdits } from "./crop-edits.ts"
import { restoredKeys } from "./protection.ts"
import { newestStepsFrom } from "./trim-cuts.ts"
import { workingSet } from "./working-set.ts"
import { workingState } from "./working-state.ts"

/** Tokens that stay for one reason, with the largest thing among them. */
export interface Obstacle {
  readonly reason: string
  readonly tokens: number
  readonly largest?: string
}

export interface FreePlan {
  /** Oldest first. If they free less than was asked, they are all that can safely go. */
  readonly marks: readonly CropMark[]
  readonly freed: number
  /** Largest first. */
  readonly obstacles: readonly Obstacle[]
}

interface Candidate {
  readonly key: Key
  /** Its index in `sent`. */
  readonly place: number
  readonly freed: number
}

/** A mark that frees less is not worth the user's look. */
const SMALLEST = 60

/**
 * Takes results and command output first, then whole old steps, and parts of prompts last and only if `mayTakePrompts`,
 * which is for a user who is shown them.
 */
export function planFree(session: Session, wanted: number, rules: CropRules, mayTakePrompts: boolean): FreePlan {
  const { sent } = session
  const results = croppableResults(session, rules, session.directory)
  const whyStays = reasonsToStay(session, results)
  const places = new Map(sent.map((entry, place) => [entry.key, place]))
  const candidatesAmong = (isPrompt: boolean) =>
    [...results.values()]
      .filter((result) => whyStays(result) === (isPrompt ? PROTECTION_TEXT.prompt : undefined))
      .map(({ key, tokens }) => ({ key, place: places.get(entryKey(key)) ?? 0, freed: tokens - CROP_STUB_TOKENS }))
      .filter(({ freed }) => freed >= SMALLEST)

  const singles = candidatesAmong(false)
  const counted = new Map(singles.map(({ key, freed }) => [key, freed]))
  const restored = restoredKeys(session)
  const steps = sent.slice(0, newestStepsFrom(sent, rules.olderThan + 1)).flatMap((step, place): Candidate[] => {
    // A reply with no calls is the model's answer, which nothing can fetch again.
    if (step.kind !== "step" || step.calls.length === 0 || restored.has(step.key)) return []
    const stays = step.calls.some(({ key }) => whyStays(results.get(key)) !== undefined)
    const freed = step.calls.reduce(
      (rest, { key }) => rest - (counted.get(key) ?? 0),
      entryTokens(step) - CROP_STUB_TOKENS,
    )
    return stays || freed < SMALLEST || !isDroppableStep(session, step.key) ? [] : [{ key: step.key, place, freed }]
  })

  const tiers = [singles, steps, mayTakePrompts ? candidatesAmong(true) : []]
  const marksFor = (target: number) => {
    const chosen: Candidate[] = []
    for (const tier of tiers) {
      const missing = target - sumFreed(chosen)
      if (missing > 0) chosen.push(...cheapest(session, tier, missing, chosen))
    }
    return chosen.sort((a, b) => a.place - b.place)
  }
  // A stub keeps the instructions of what it hides, so a plan can free less than it counted. Then it aims higher.
  let marks: CropMark[] = []
  let freed = 0
  for (let target = wanted; freed < wanted;) {
    const chosen = marksFor(target)
    marks = chosen.map(({ key }) => key)
    freed = totalFreed(cropEdits(session, results, marks))
    if (chosen.length === tiers.flat().length) break
    target = sumFreed(chosen) + wanted - freed
  }
  return { marks, freed, obstacles: freed < wanted ? obstaclesIn(session, results, whyStays, marks, freed) : [] }
}

const sumFreed = (candidates: readonly Candidate[]) => candidates.reduce((sum, { freed }) => sum + freed, 0)

type Reasons = (result: CroppableResult | undefined) => string | undefined

/** What the rules may not hide stays here too, since the user has named no single thing. */
function reasonsToStay(session: Session, results: ReadonlyMap<Key, CroppableResult>): Reasons {
  const budget = session.budget.tokens
  const working = workingState(session, budget)
  const calls = callsOf(session.sent).filter(({ key }) => results.has(key))
  const inHand = workingSet(session, calls, budget)
  const restored = restoredKeys(session)
  return (result) => {
    if (!result) return undefined
    const { key, call, protections } = result
    const protection = protections.find((name) => name !== "small" && name !== "current-turn")
    if (restored.has(call ? key : entryKey(key))) return "you restored it"
    if (protection) return PROTECTION_TEXT[protection]
    if (call && session.isProtected(call)) return "the options protect it"
    if (inHand.has(key)) return "it is a file that the model is working on"
    return working.has(key) && (call || result.part.entry.author === "subagent")
      ? "the model is working from it"
      : undefined
  }
}

/**
 * The provider caches again from the oldest change on, so the price depends on that place alone. Of the places that
 * cost least it takes the oldest, and from there on the largest items, so that few marks are left to check.
 */
function cheapest(session: Session, tier: readonly Candidate[], wanted: number, taken: readonly Candidate[]) {
  const inOrder = tier.toSorted((a, b) => a.place - b.place)
  let sum = 0
  const latest = inOrder.findLast(({ freed }) => {
    sum += freed
    return sum >= wanted
  })
  if (!latest) return inOrder
  const cache = new CacheState(session, session.tariff, Date.now())
  const changed = taken.reduce((first, { place }) => Math.min(first, place), Number.POSITIVE_INFINITY)
  const costAt = (place: number) => priceAt(cache, session.size.tokens, Math.min(place, changed), wanted).cost
  const least = costAt(latest.place)
  const pool = inOrder.filter(({ place }) => place >= latest.place || costAt(place) <= least)
  pool.sort((a, b) => b.freed - a.freed)

  const chosen: Candidate[] = []
  let missing = wanted
  for (const candidate of pool) {
    // The last one is the smallest that is enough.
    if (candidate.freed >= missing) return [...chosen, pool.findLast(({ freed }) => freed >= missing) ?? candidate]
    chosen.push(candidate)
    missing -= candidate.freed
  }
  return chosen
}

function obstaclesIn(
  session: Session,
  results: ReadonlyMap<Key, CroppableResult>,
  whyStays: Reasons,
  marks: readonly CropMark[],
  freed: number,
): Obstacle[] {
  const marked = new Set(marks)
  const staying = [...results.values()].filter((result) => !marked.has(result.key) && whyStays(result))
  const byReason = Map.groupBy(
    staying.sort((a, b) => b.tokens - a.tokens),
    (result) => whyStays(result) ?? "",
  )
  const obstacles = [...byReason].map(([reason, all]): Obstacle => {
    const tokens = all.reduce((sum, result) => sum + result.tokens, 0)
    return { reason, tokens, largest: all[0] && titleOf(all[0]) }
  })
  obstacles.push({ reason: "the system prompt and the tools", tokens: session.fixed })
  const rest = obstacles.reduce((left, { tokens }) => left - tokens, session.size.tokens - freed)
  obstacles.push({ reason: "your words, the model's replies and calls, summaries and stubs", tokens: rest })
  return obstacles.filter(({ tokens }) => tokens >= SMALLEST).sort((a, b) => b.tokens - a.tokens)
}
