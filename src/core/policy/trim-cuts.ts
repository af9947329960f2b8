// What the rules could hide, step by step. Whether that pays is decided in trim.ts.
import { argumentExcerpt, excerpt } from "../format.ts"
import { type Edit, isByRule, type RangeEdit, type StubEdit, totalFreed } from "../journal/edit.ts"
import { memoized } from "../memo.ts"
import type { Projection } from "../projection/projection.ts"
import type { Session } from "../session.ts"
import { callsOf, fileName, mainArgument } from "../transcript/call.ts"
import type { Call, Entry, StepEntry } from "../transcript/entry.ts"
import { entryTokens, textTokens, totalTokens } from "../transcript/tokens.ts"
import { stubEdit } from "./cuts.ts"
import { tidyingStubs } from "./duplicates.ts"
import { listedTools, pinnedKeys, protectionFor, stubbable } from "./protection.ts"
import { lastBlock } from "./prune.ts"
import { workingSet } from "./working-set.ts"
import { workingState } from "./working-state.ts"

/** The result's id follows it in the request. */
const TRIMMED = "[trimmed; recall this id to read it]"
const STUB_TOKENS = textTokens(TRIMMED)
/** Characters that a subagent's report keeps. */
const REPORT_OPENING = 800

const heading = (block: number) => `[b${block}] Your calls, trimmed:`
const HEADING_TOKENS = textTokens(heading(0))
const ARGUMENT_CHARS = 32
const CHANGE_OF_FOLDER = /^cd \S+ *(?:&&|;)\s*/
/** What a provider wraps around a call and its result, and our id. */
const CALL_FRAMING = 15

/** How one step is trimmed: some results become stubs or, with no `stubs`, its words and a list of its calls stand in. */
export interface Cut {
  readonly step: StepEntry
  /** The first index in `sent` that changes. A block's text is joined to the message before the step. */
  readonly place: number
  readonly stubs?: readonly StubEdit[]
  readonly freed: number
}

export const totalOf = (cuts: readonly Cut[]): number => cuts.reduce((sum, cut) => sum + cut.freed, 0)

export interface Reach {
  readonly keepSteps: number
  /** Without `recall`, a step's calls have to stay so that they can be made again. */
  readonly canRecall: boolean
  readonly takesWorkingSet?: boolean
}

/** The index in `sent` of the oldest of the newest steps. */
export function newestStepsFrom(sent: readonly Entry[], count: number): number {
  let left = count
  return Math.max(
    0,
    sent.findLastIndex((entry) => entry.kind === "step" && --left === 0),
  )
}

/** Which results a rule may hide, and the stubs of those that are duplicates or old errors. Trim and nudge both ask. */
const hideable = memoized((session: Session, canRecall: boolean) => {
  const { sent, options, budget } = session
  const isProtected = protectionFor(session.isProtected, canRecall)
  const keepsErrors = listedTools(options.strategies.purgeErrors.protectedTools)
  const stays = (call: Call) => isProtected(call) || (call.status === "error" && keepsErrors(call))
  const isFree = stubbable(session, stays, workingState(session, budget.tokens))
  return { isFree, tidied: new Map(tidyingStubs(sent, options.strategies, isFree).map((stub) => [stub.key, stub])) }
})

/** Oldest first. */
export function proposeCuts(session: Session, { keepSteps, canRecall, takesWorkingSet }: Reach): Cut[] {
  const { sent, budget } = session
  const old = sent.slice(0, newestStepsFrom(sent, keepSteps))
  const { isFree, tidied } = hideable(session, canRecall)
  const current = callsOf(old).filter((call) => isFree(call) && !tidied.has(call.key))
  const working = takesWorkingSet ? new Set() : workingSet(session, current, budget.tokens)
  const pinned = pinnedKeys(session)
  const mayGo = (call: Call) => isFree(call) && !working.has(call.key)
  const isTrimmed = (call: Call) => {
    const stub = session.resolved.stubs.get(call.key)
    return stub !== undefined && isByRule(stub.edit) && isFree({ ...call, stub: undefined })
  }
  // A subagent's report keeps its opening, which a block cannot hold, since the journal has no tool output.
  const canGoWhole = ({ key, status, calls }: StepEntry) =>
    canRecall &&
    status === "done" &&
    !pinned.has(key) &&
    calls.every((call) => call.effect !== "delegate" && (mayGo(call) || isTrimmed(call)))

  let lastWhole = Number.NaN
  return old.flatMap((step, place): Cut[] => {
    if (step.kind !== "step" || step.calls.length === 0) return []
    const stubs = step.calls
      .filter(mayGo)
      .map((call) => tidied.get(call.key) ?? trimStub(call))
      .filter((stub) => stub.freed > STUB_TOKENS)
    const freed = totalFreed(stubs)
    if (canGoWhole(step)) {
      const left = textTokens(listing([step])) + (lastWhole === place - 1 ? 0 : HEADING_TOKENS)
      const freedWhole = entryTokens(step) + step.calls.length * CALL_FRAMING - left
      if (freedWhole > freed) {
        lastWhole = place
        return [{ step, place: Math.max(0, place - 1), freed: freedWhole }]
      }
    }
    return stubs.length > 0 ? [{ step, place, stubs, freed }] : []
  })
}

function trimStub(call: Call): StubEdit {
  if (call.effect !== "delegate") return stubEdit(call, "trim", TRIMMED)
  const stub = stubEdit(call, "trim", `… ${TRIMMED}`)
  return { ...stub, head: REPORT_OPENING, freed: stub.freed - textTokens(call.output.slice(0, REPORT_OPENING)) }
}

/** For cuts in their order. Neighbours that go whole share one block. */
export function cutEdits(projection: Projection, cuts: readonly Cut[]): Edit[] {
  const { windowIndex, resolved } = projection
  const runs: StepEntry[][] = []
  let end = Number.NaN
  for (const { step } of cuts.filter((cut) => !cut.stubs)) {
    const index = windowIndex.indexOf(step.key) ?? Number.NaN
    if (index === end + 1 && !resolved.notes.has(end)) runs.at(-1)?.push(step)
    else runs.push([step])
    end = index
  }
  const first = lastBlock(projection) + 1
  return [...cuts.flatMap((cut) => cut.stubs ?? []), ...runs.map((steps, place) => blockOf(steps, first + place))]
}

function blockOf(steps: readonly StepEntry[], block: number): RangeEdit {
  const text = `${heading(block)}\n${listing(steps)}`
  const [from, to] = [steps[0]?.key ?? "", steps.at(-1)?.key ?? ""]
  const freed = totalTokens(steps) - textTokens(text)
  const bodyAt = heading(block).length + 1
  return { kind: "range", cause: "trim", from, to, keep: [], text, bodyAt, block, topic: "old tool calls", freed }
}

/** The model's words stay word for word, each before the calls that it made then. */
function listing(steps: readonly StepEntry[]): string {
  const parts: (string | Call[])[] = []
  for (const { text, calls } of steps) {
    if (text.trim()) parts.push(`You: ${text.trim()}`)
    for (const call of calls) {
      const run = parts.at(-1)
      if (Array.isArray(run) && run[0]?.tool === call.tool && run[0].status === call.status) run.push(call)
      else parts.push([call])
    }
  }
  return parts.map((part) => (Array.isArray(part) ? callsLine(part) : part)).join("\n")
}

/** Calls of one tool in a row share a line, such as `m4-m6 read a.ts, b.ts`. */
function callsLine(calls: readonly Call[]): string {
  const [first, last] = [calls[0] as Call, calls.at(-1) as Call]
  const subjects = calls.map((call) => {
    const argument = mainArgument(call)
    return argument === call.paths[0]
      ? excerpt(fileName(argument), ARGUMENT_CHARS * 2)
      : argumentExcerpt(argument.replace(CHANGE_OF_FOLDER, ""), ARGUMENT_CHARS)
  })
  const ids = first === last ? `m${first.tag}` : `m${first.tag}-m${last.tag}`
  return `${ids} ${first.tool} ${[...new Set(subjects)].join(", ")}${first.status === "error" ? " (failed)" : ""}`
}
