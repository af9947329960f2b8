import { outlivesStub } from "../projection/instructions.ts"
import type { Projection } from "../projection/projection.ts"
import type { IndexRange } from "../projection/window-index.ts"
import { callTitle, mainArgument, namesOf } from "../transcript/call.ts"
import { type Call, isStep, type StepEntry, startsTurn, type UserEntry } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { type MessagePart, partsOf, partText, partTitle } from "../transcript/parts.ts"
import { resultTokens } from "../transcript/tokens.ts"
import { pinnedAmong } from "./cuts.ts"
import { keepMatcher } from "./patterns.ts"
import { newestTodoList } from "./working-state.ts"

/** About what the stub of a crop takes, so a smaller result is not worth one. */
export const CROP_STUB_TOKENS = 40

export interface CropRules {
  readonly minTokens: number
  /** A result must have more steps than this after it. */
  readonly olderThan: number
  /** Globs for a tool's name, its main argument or a file that it names. */
  readonly keep: readonly string[]
}

/** Why a result or a turn is not marked for the user. */
export type Protection =
  "pinned" | "running" | "provider" | "instructs" | "prompt" | "latest" | "current-turn" | "keep" | "recent" | "small"

export const PROTECTION_TEXT: Record<Protection, string> = {
  pinned: "it is pinned",
  running: "it is still running",
  provider: "the provider ran it, and only the provider can write its result",
  instructs: "it holds instructions or your own words",
  prompt: "it is part of your prompt",
  latest: "it is the latest result of its tool",
  "current-turn": "it is in the current turn",
  keep: "it matches a keep pattern",
  recent: "it is too recent",
  small: "it is under the size limit",
}

/** A result, or a part of a message, that the model still reads. */
export type CroppableResult = {
  readonly key: Key
  readonly tokens: number
  /** Strongest first. With none, auto-marking takes it. */
  readonly protections: readonly Protection[]
} & ({ readonly call: Call; readonly part?: undefined } | { readonly call?: undefined; readonly part: MessagePart })

export const titleOf = (result: CroppableResult): string =>
  result.call ? callTitle(result.call) : partTitle(result.part)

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
  let stepsAfter = steps.length
  const addParts = (sent: UserEntry) => {
    const stored = projection.windowIndex.entryOf(sent.key)
    for (const part of stored?.kind === "user" ? partsOf(stored) : []) {
      if (part.kind === "attachment" ? sent.cropped?.files.has(part.place) : sent.cropped?.words) continue
      const protections: Protection[] = []
      if (projection.resolved.pins.has(sent.key)) protections.push("pinned")
      // The words of a request stay while it is being answered.
      if (part.kind === "paste" && sent.created >= turnStart && steps.at(-1)?.status === "running")
        protections.push("running")
      if (part.kind === "paste" && sent.instructions?.includes(partText(part))) protections.push("instructs")
      if (part.kind !== "output") protections.push("prompt")
      if (sent.created >= turnStart) protections.push("current-turn")
      if (sent.command && rules.keep.length > 0 && matchesKeep({ tool: "shell", argument: sent.command, paths: [] }))
        protections.push("keep")
      if (stepsAfter <= rules.olderThan) protections.push("recent")
      if (part.tokens < rules.minTokens) protections.push("small")
      results.set(part.key, { key: part.key, part, tokens: part.tokens, protections })
    }
  }
  for (const step of projection.sent) {
    if (step.kind === "user") addParts(step)
    if (step.kind !== "step") continue
    stepsAfter--
    // The next request sends the newest step whole, so a stub would reach the model late and spoil its thinking.
    const isRunning = step.calls.some((call) => call.status === "running")
    for (const call of step.calls) {
      if (call.stub !== undefined || call.cleared) continue
      const tokens = resultTokens(call)
      const protections: Protection[] = []
      if (projection.resolved.pins.has(call.key)) protections.push("pinned")
      if (isRunning) protections.push("running")
      if (call.byProvider) protections.push("provider")
      if (call.effect === "instruct" || (call.instructions && !outlivesStub(call, "crop")))
        protections.push("instructs")
      if (latest.get(call.tool) === call) protections.push("latest")
      if (step.created >= turnStart) protections.push("current-turn")
      const isKept = (tool: string) => matchesKeep({ tool, argument: mainArgument(call), paths: call.paths })
      if (rules.keep.length > 0 && namesOf(call).some(isKept)) protections.push("keep")
      if (stepsAfter <= rules.olderThan) protections.push("recent")
      if (tokens < rules.minTokens) protections.push("small")
      results.set(call.key, { key: call.key, call, tokens, protections })
    }
  }
  return results
}

export const autoMarks = (results: ReadonlyMap<Key, CroppableResult>): Key[] =>
  [...results.values()].filter((result) => result.protections.length === 0).map((result) => result.key)

/** The largest result, whatever its size or age, that is not locked, kept, part of a prompt or the latest of its tool. */
export function topResult(results: ReadonlyMap<Key, CroppableResult>): CroppableResult | undefined {
  let top: CroppableResult | undefined
  for (const result of results.values()) {
    const isSpared = isLocked(result) || cautionFor(result) !== undefined || result.protections.includes("prompt")
    if (!isSpared && result.tokens > (top?.tokens ?? 0)) top = result
  }
  return top
}

/** A user message and the steps that answer it. Nothing for the current turn, or one with only pins left. */
export function droppableTurn(projection: Projection, userKey: Key): IndexRange | undefined {
  const { window, windowIndex, resolved } = projection
  const first = windowIndex.indexOf(userKey)
  const user = window[first ?? -1]
  if (first === undefined || user?.key !== userKey || !startsTurn(user) || resolved.isHidden(first)) return undefined
  let next = first + 1
  for (let entry = window[next]; entry && !startsTurn(entry); entry = window[next]) next++
  if (next === window.length) return undefined
  while (window[next - 1]?.kind === "copy" || window[next - 1]?.kind === "compaction") next--
  const read = window.slice(first, next).filter((_, offset) => !resolved.isHidden(first + offset))
  return pinnedAmong(projection, read).length < read.length ? { first, last: next - 1 } : undefined
}

/** Any step that the model reads and that holds no pin, but the newest, which the next request may have to continue. */
export function isDroppableStep(projection: Projection, key: Key): boolean {
  const { window, windowIndex, resolved } = projection
  const index = windowIndex.indexOf(key) ?? -1
  const step = window[index]
  if (step?.key !== key || step.kind !== "step" || resolved.isHidden(index)) return false
  return step !== window.findLast(isStep) && pinnedAmong(projection, [step]).length === 0
}

/** What a mark on the current turn stands for, since the turn itself has to stay: its steps, but for the newest. */
export function oldStepsOfTurn(projection: Projection, { olderThan }: CropRules): Key[] {
  const { window } = projection
  const steps = window.slice(window.findLastIndex(startsTurn) + 1).filter(isStep)
  const todos = newestTodoList(steps)
  const mayGo = ({ calls }: StepEntry) => calls.every((call) => call.effect !== "instruct" && call !== todos)
  const old = steps.slice(0, -1 - olderThan).filter(mayGo)
  return old.map(({ key }) => key).filter((key) => isDroppableStep(projection, key))
}
