import { createHash } from "node:crypto"
import { formatTokens, plural } from "../format.ts"
import type { Edit } from "../journal/edit.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import type { Projection } from "../projection/projection.ts"
import type { IndexRange } from "../projection/window-index.ts"
import { callsOf, callTitle, mainArgument, namesOf } from "../transcript/call.ts"
import { type Call, type Entry, isStep, startsTurn } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { resultTokens, totalTokens } from "../transcript/tokens.ts"
import { pinnedAmong, rangeEdit, stubEdit } from "./cuts.ts"
import { keepMatcher } from "./patterns.ts"

export interface CropRules {
  readonly minTokens: number
  /** A result must have more steps than this after it. */
  readonly olderThan: number
  /** Globs for a tool's name, its main argument or a file that it names. */
  readonly keep: readonly string[]
}

/** Why a result or a turn is not marked for the user. */
export type Protection =
  "pinned" | "running" | "provider" | "instructs" | "latest" | "current-turn" | "keep" | "recent" | "small"

export const PROTECTION_TEXT: Record<Protection, string> = {
  pinned: "it is pinned",
  running: "it is still running",
  provider: "the provider ran it, and only the provider can write its result",
  instructs: "it holds instructions or your own words",
  latest: "it is the latest result of its tool",
  "current-turn": "it is in the current turn",
  keep: "it matches a keep pattern",
  recent: "it is too recent",
  small: "it is under the size limit",
}

/** A result that the model still reads. */
export interface CroppableResult {
  readonly call: Call
  readonly tokens: number
  /** Strongest first. With none, auto-marking takes it. */
  readonly protections: readonly Protection[]
}

/** These hold even against a mark by hand. */
export const isLocked = ({ protections }: CroppableResult): boolean =>
  protections.includes("pinned") || protections.includes("running") || protections.includes("provider")

/** The protection that only a deliberate mark on this very result overrides. */
export const cautionFor = ({ protections }: CroppableResult): Protection | undefined =>
  protections.find((protection) => protection === "instructs" || protection === "latest" || protection === "keep")

/** By key, oldest first. */
export function croppableResults(projection: Projection, rules: CropRules, directory = "/"): Map<Key, CroppableResult> {
  const matchesKeep = keepMatcher(rules.keep, directory)
  const steps = projection.sent.filter(isStep)
  const turnStart = projection.window.findLast(startsTurn)?.created ?? 0
  const latest = new Map<string, Call>()
  for (const step of steps) for (const call of step.calls) latest.set(call.tool, call)

  const results = new Map<Key, CroppableResult>()
  steps.forEach((step, place) => {
    // The next request sends the newest step whole, so a stub would reach the model late and spoil its thinking.
    const isRunning = step.calls.some((call) => call.status === "running")
    for (const call of step.calls) {
      if (call.stub !== undefined || call.cleared) continue
      const tokens = resultTokens(call)
      const protections: Protection[] = []
      if (projection.resolved.pins.has(call.key)) protections.push("pinned")
      if (isRunning) protections.push("running")
      if (call.byProvider) protections.push("provider")
      if (call.effect === "instruct") protections.push("instructs")
      if (latest.get(call.tool) === call) protections.push("latest")
      if (step.created >= turnStart) protections.push("current-turn")
      const isKept = (tool: string) => matchesKeep({ tool, argument: mainArgument(call), paths: call.paths })
      if (rules.keep.length > 0 && namesOf(call).some(isKept)) protections.push("keep")
      if (steps.length - 1 - place <= rules.olderThan) protections.push("recent")
      if (tokens < rules.minTokens) protections.push("small")
      results.set(call.key, { call, tokens, protections })
    }
  })
  return results
}

export const autoMarks = (results: ReadonlyMap<Key, CroppableResult>): Key[] =>
  [...results.values()].filter((result) => result.protections.length === 0).map((result) => result.call.key)

/** The largest result, whatever its size or age, that is not locked, kept or the latest of its tool. */
export function topResult(results: ReadonlyMap<Key, CroppableResult>): CroppableResult | undefined {
  let top: CroppableResult | undefined
  for (const result of results.values()) {
    const isSpared = isLocked(result) || cautionFor(result) !== undefined
    if (!isSpared && result.tokens > (top?.tokens ?? 0)) top = result
  }
  return top
}

/** A user message and the steps that answer it. Nothing for the current turn, or one with only pins left. */
export function droppableTurn(projection: Projection, userKey: Key): IndexRange | undefined {
  const { window, windowIndex, resolved } = projection
  const first = windowIndex.indexOf(userKey)
  const user = window[first ?? -1]
  if (first === undefined || !user || !startsTurn(user) || resolved.isHidden(first)) return undefined
  let next = first + 1
  for (let entry = window[next]; entry && !startsTurn(entry); entry = window[next]) next++
  if (next === window.length) return undefined
  while (window[next - 1]?.kind === "copy" || window[next - 1]?.kind === "compaction") next--
  const read = window.slice(first, next).filter((_, offset) => !resolved.isHidden(first + offset))
  return pinnedAmong(projection, read).length < read.length ? { first, last: next - 1 } : undefined
}

/** The edits for a set of marks: results by their keys, turns by their user message's. Stale marks are left out. */
export function cropEdits(
  projection: Projection,
  results: ReadonlyMap<Key, CroppableResult>,
  marks: readonly Key[],
): Edit[] {
  const marked = [...new Set(marks)]
  const spans = marked.flatMap((key) => droppableTurn(projection, key) ?? [])
  const turns = spans.map((span) => droppedTurn(projection, span))
  const stubs = marked.flatMap((key) => {
    const result = results.get(key)
    const index = projection.windowIndex.indexOf(key) ?? -1
    if (!result || isLocked(result) || spans.some((span) => span.first <= index && index <= span.last)) return []
    const { call, tokens } = result
    const hash = sha8(call.output)
    const text = `[cropped: ${callTitle(call)}, ~${formatTokens(tokens)} tokens, sha8 ${hash}]`
    return [{ ...stubEdit(call, "crop", text), hash }]
  })
  return [...turns, ...stubs]
}

/** Repeats nothing of the prompt: the user may have dropped it to make the model forget it. */
function droppedTurn(projection: Projection, span: IndexRange): Edit {
  let hash = ""
  const edit = rangeEdit(projection, span, "crop", (hidden) => {
    hash = sha8(wordsOf(hidden))
    const steps = plural(hidden.filter(isStep).length, "step")
    return `[dropped turn: ${steps}, ~${formatTokens(totalTokens(hidden))} tokens, sha8 ${hash}]`
  })
  return { ...edit, hash }
}

const wordsOf = (entries: readonly Entry[]): string =>
  entries.map((entry) => ("text" in entry ? entry.text : "")).join("\n")

export const sha8 = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 8)

/**
 * The user's crops, moved onto messages whose keys are not known. Each crop has the hash of what it
 * hides, so that a request keeps it out even when the host cannot say which message is which.
 */
export function cropsByContent(entries: readonly Entry[], edits: readonly SessionEdit[]): SessionEdit[] {
  const crops = edits.filter(({ active, edit }) => active && edit.kind !== "pin" && edit.cause === "crop")
  if (crops.length === 0) return []
  const byHash = new Map(crops.map((applied) => ["hash" in applied.edit && applied.edit.hash, applied]))
  const stubs = callsOf(entries).flatMap(({ key, output }): SessionEdit[] => {
    const applied = byHash.get(sha8(output))
    return applied?.edit.kind === "stub" ? [{ ...applied, edit: { ...applied.edit, key } }] : []
  })
  const starts = entries.flatMap((entry, index) => (startsTurn(entry) ? index : []))
  const turns = starts.flatMap((start, place): SessionEdit[] => {
    const turn = entries.slice(start, starts[place + 1]).filter((entry) => entry.kind !== "copy")
    const applied = byHash.get(sha8(wordsOf(turn)))
    const ends = { from: turn[0]?.key ?? "", to: turn.at(-1)?.key ?? "", keep: [] }
    return applied?.edit.kind === "range" ? [{ ...applied, edit: { ...applied.edit, ...ends } }] : []
  })
  return [...stubs, ...turns]
}
