// What the rules could hide, step by step. Whether that pays is decided in trim.ts.
import { argumentExcerpt } from "../format.ts"
import { type Edit, isByRule, type RangeEdit, type StubEdit } from "../journal/edit.ts"
import type { Projection } from "../projection/projection.ts"
import type { Session } from "../session.ts"
import { callsOf, mainArgument } from "../transcript/call.ts"
import type { Call, Entry, StepEntry } from "../transcript/entry.ts"
import { entryTokens, textTokens, totalTokens } from "../transcript/tokens.ts"
import { T } from "../tune.ts"
import { stubEdit } from "./cuts.ts"
import { tidyingStubs } from "./duplicates.ts"
import { pinnedKeys, protectionFor, stubbable } from "./protection.ts"
import { lastBlock } from "./prune.ts"
import { workingSet } from "./working-set.ts"
import { workingState } from "./working-state.ts"

/** The result's id follows it in the request. */
const TRIMMED = "[trimmed; recall this id to read it]"
const STUB_TOKENS = textTokens(TRIMMED)
/** Characters that a subagent's report keeps. */
const REPORT_OPENING = 800

const heading = (block: number) => `[b${block}] Your calls, trimmed; recall an id to read it:`
const HEADING_TOKENS = textTokens(heading(0))

/** How one step is trimmed: some results become stubs or, with no `stubs`, its words and a list of its calls stand in. */
export interface Cut {
  readonly step: StepEntry
  /** The step's index in `sent`. */
  readonly place: number
  readonly stubs?: readonly StubEdit[]
  readonly freed: number
}

export interface Reach {
  readonly keepSteps: number
  /** Without `recall`, a step's calls have to stay so that they can be made again. */
  readonly canRecall: boolean
  /** For a request that would not fit otherwise. */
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

/** Oldest first. */
export function proposeCuts(session: Session, { keepSteps, canRecall, takesWorkingSet }: Reach): Cut[] {
  const { sent, options, budget } = session
  const old = sent.slice(0, newestStepsFrom(sent, keepSteps))
  const isFree = stubbable(session, protectionFor(session.isProtected, canRecall), workingState(session, budget.tokens))
  const tidied = new Map(tidyingStubs(sent, options.strategies, isFree).map((stub) => [stub.key, stub]))
  const current = callsOf(old).filter((call) => isFree(call) && !tidied.has(call.key))
  const working = takesWorkingSet ? new Set() : workingSet(session, current, budget.tokens)
  const pinned = pinnedKeys(session)
  const mayGo = (call: Call) => isFree(call) && !working.has(call.key)
  const isTrimmed = (call: Call) => call.stub !== undefined && isByRuleStub(call)
  const isByRuleStub = (call: Call) => {
    const stub = session.resolved.stubs.get(call.key)
    return stub !== undefined && isByRule(stub.edit) && isFree({ ...call, stub: undefined })
  }

  let wholeAt = Number.NaN
  return old.flatMap((step, place): Cut[] => {
    if (step.kind !== "step" || step.calls.length === 0) return []
    const stubs = step.calls
      .filter(mayGo)
      .map((call) => tidied.get(call.key) ?? trimStub(call))
      .filter((stub) => stub.freed > STUB_TOKENS)
    const freed = stubs.reduce((sum, stub) => sum + stub.freed, 0)
    const canGo = (call: Call) => call.effect !== "delegate" && (mayGo(call) || isTrimmed(call))
    if (canRecall && step.status === "done" && !pinned.has(step.key) && step.calls.every(canGo)) {
      const framing = step.calls.length * CALL_FRAMING
      const freedWhole = entryTokens(step) - textTokens(listing([step])) - (wholeAt === place - 1 ? 0 : HEADING_TOKENS)
      if (freedWhole + framing > freed) {
        wholeAt = place
        return [{ step, place, freed: freedWhole + framing }]
      }
    }
    return stubs.length > 0 ? [{ step, place, stubs, freed }] : []
  })
}

/** What a provider wraps around a call and its result, and our id. */
const CALL_FRAMING = 15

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
  return { kind: "range", cause: "trim", from, to, keep: [], text, block, topic: "old tool calls", freed }
}

/** The model's words stay word for word, each before the calls that it made then. */
function listing(steps: readonly StepEntry[]): string {
  const lines = steps.flatMap(({ text, calls }) => [...(text.trim() ? [`You: ${text.trim()}`] : []), ...calls.map(callLine)])
  return lines.join("\n")
}

function callLine(call: Call): string {
  const argument = mainArgument(call)
  const isPath = argument === call.paths[0]
  const shown = isPath ? argument.split(/[\\/]/).slice(-(T.segs ?? 2)).join("/") : argument
  return `m${call.tag} ${call.tool} ${argumentExcerpt(shown, T.chars ?? 40)}${call.status === "error" ? " (failed)" : ""}`
}
