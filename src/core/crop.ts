import { createHash } from "node:crypto"
import { callsOf, callTitle, mainArgument, namesOf } from "./call.ts"
import type { Context } from "./context.ts"
import type { Edit, RangeEdit, StubEdit } from "./edit.ts"
import { type Call, type Entry, isStep, startsTurn } from "./entry.ts"
import { formatTokens, plural } from "./format.ts"
import { instructionsIn, outlivesStub } from "./instructions.ts"
import type { Key } from "./key.ts"
import type { SessionEdit } from "./ledger.ts"
import { keepMatcher } from "./patterns.ts"
import type { Span } from "./places.ts"
import { resultTokens, textTokens, totalTokens } from "./tokens.ts"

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
export function croppableResults(context: Context, rules: CropRules, directory = "/"): Map<Key, CroppableResult> {
  const matchesKeep = keepMatcher(rules.keep, directory)
  const steps = context.sent.filter(isStep)
  const turnStart = context.window.findLast(startsTurn)?.created ?? 0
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
      if (context.layout.pins.has(call.key)) protections.push("pinned")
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
export function droppableTurn(context: Context, userKey: Key): Span | undefined {
  const { window, places, layout } = context
  const first = places.indexOf(userKey)
  const user = window[first ?? -1]
  if (first === undefined || !user || !startsTurn(user) || layout.isHidden(first)) return undefined
  let next = first + 1
  for (let entry = window[next]; entry && !startsTurn(entry); entry = window[next]) next++
  if (next === window.length) return undefined
  while (window[next - 1]?.kind === "copy" || window[next - 1]?.kind === "compaction") next--
  const read = window.slice(first, next).filter((_, offset) => !layout.isHidden(first + offset))
  return pinnedAmong(context, read).length < read.length ? { first, last: next - 1 } : undefined
}

/** What the model reads now of a span, without the notes that no range hides. */
export function sentWithin(context: Context, { first, last }: Span): Entry[] {
  const { places, layout } = context
  const inside = layout.ranges.filter(
    (range) => range.first >= first && range.last <= last && !layout.pins.has(range.held.id),
  )
  const summaries = new Set(inside.map((range) => range.held.id))
  return context.sent.filter((entry) => {
    if (entry.kind === "note") return summaries.has(entry.key)
    const index = places.indexOf(entry.key) ?? -1
    return index >= first && index <= last
  })
}

/** The messages among these that are pinned or hold a pinned result. */
export const pinnedAmong = ({ layout }: Context, entries: readonly Entry[]): Entry[] =>
  entries.filter(
    (entry) => layout.pins.has(entry.key) || (isStep(entry) && entry.calls.some((call) => layout.pins.has(call.key))),
  )

/** A range edit over a span. `text` is given what the range will hide. */
export function rangeEdit(
  context: Context,
  span: Span,
  cause: RangeEdit["cause"],
  text: (hidden: readonly Entry[]) => string,
  keeps: (entry: Entry) => boolean = () => false,
): RangeEdit {
  const within = sentWithin(context, span)
  const kept = new Set([...pinnedAmong(context, within), ...within.filter(keeps)])
  const hidden = within.filter((entry) => !kept.has(entry))
  const replacement = text(hidden)
  return {
    kind: "range",
    cause,
    from: context.window[span.first]?.key ?? "",
    to: context.window[span.last]?.key ?? "",
    keep: [...kept].filter((entry) => entry.kind !== "note").map((entry) => entry.key),
    text: replacement,
    freed: totalTokens(hidden) - textTokens(replacement + (cause === "crop" ? "" : instructionsIn(hidden).join(""))),
  }
}

export const stubEdit = (call: Call, cause: StubEdit["cause"], text: string): StubEdit => ({
  kind: "stub",
  cause,
  key: call.key,
  text,
  freed: resultTokens(call) - textTokens(text + (outlivesStub(call, cause) ?? "")),
})

/** The edits for a set of marks: results by their keys, turns by their user message's. Stale marks are left out. */
export function cropEdits(context: Context, results: ReadonlyMap<Key, CroppableResult>, marks: readonly Key[]): Edit[] {
  const marked = [...new Set(marks)]
  const spans = marked.flatMap((key) => droppableTurn(context, key) ?? [])
  const turns = spans.map((span) => rangeEdit(context, span, "crop", droppedTurnText))
  const stubs = marked.flatMap((key) => {
    const result = results.get(key)
    const index = context.places.indexOf(key) ?? -1
    if (!result || isLocked(result) || spans.some((span) => span.first <= index && index <= span.last)) return []
    const { call, tokens } = result
    return [
      stubEdit(
        call,
        "crop",
        `[cropped: ${callTitle(call)}, ~${formatTokens(tokens)} tokens, sha8 ${sha8(call.output)}]`,
      ),
    ]
  })
  return [...turns, ...stubs]
}

/** Repeats nothing of the prompt: the user may have dropped it to make the model forget it. */
function droppedTurnText(hidden: readonly Entry[]): string {
  const steps = plural(hidden.filter(isStep).length, "step")
  return `[dropped turn: ${steps}, ~${formatTokens(totalTokens(hidden))} tokens, sha8 ${sha8(wordsOf(hidden))}]`
}

const wordsOf = (entries: readonly Entry[]): string =>
  entries.map((entry) => ("text" in entry ? entry.text : "")).join("\n")

const sha8 = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 8)

/**
 * The user's crops, moved onto messages whose keys are not known. Each crop's text ends with the hash of what it
 * hides, so that a request keeps it out even when the host cannot say which message is which.
 */
export function cropsByContent(entries: readonly Entry[], edits: readonly SessionEdit[]): SessionEdit[] {
  const crops = edits.filter(({ active, edit }) => active && edit.kind !== "pin" && edit.cause === "crop")
  if (crops.length === 0) return []
  const byHash = new Map(crops.map((held) => [held.edit.text?.slice(-9, -1), held]))
  const stubs = callsOf(entries).flatMap(({ key, output }): SessionEdit[] => {
    const held = byHash.get(sha8(output))
    return held?.edit.kind === "stub" ? [{ ...held, edit: { ...held.edit, key } }] : []
  })
  const starts = entries.flatMap((entry, index) => (startsTurn(entry) ? index : []))
  const turns = starts.flatMap((start, place): SessionEdit[] => {
    const turn = entries.slice(start, starts[place + 1]).filter((entry) => entry.kind !== "copy")
    const held = byHash.get(sha8(wordsOf(turn)))
    const ends = { from: turn[0]?.key ?? "", to: turn.at(-1)?.key ?? "", keep: [] }
    return held?.edit.kind === "range" ? [{ ...held, edit: { ...held.edit, ...ends } }] : []
  })
  return [...stubs, ...turns]
}
