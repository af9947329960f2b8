import { argumentExcerpt } from "../format.ts"
import type { Edit, RangeEdit, StubEdit } from "../journal/edit.ts"
import type { Projection } from "../projection/projection.ts"
import { mainArgument } from "../transcript/call.ts"
import type { Call, StepEntry } from "../transcript/entry.ts"
import { entryTokens, replyTokens, textTokens, totalTokens } from "../transcript/tokens.ts"
import { stubEdit } from "./cuts.ts"
import type { CallTest } from "./protection.ts"
import { lastBlock } from "./prune.ts"

/** The result's id follows it in the request. */
export const TRIMMED = "[trimmed; recall this id to read it]"
const STUB_TOKENS = textTokens(TRIMMED)
/** Characters that a subagent's report keeps. */
const REPORT_OPENING = 800

function trimStub(call: Call): StubEdit {
  if (call.effect !== "delegate") return stubEdit(call, "trim", TRIMMED)
  const stub = stubEdit(call, "trim", `… ${TRIMMED}`)
  return { ...stub, head: REPORT_OPENING, freed: stub.freed - textTokens(call.output.slice(0, REPORT_OPENING)) }
}

const heading = (block: number) => `[b${block}] Your calls, trimmed; recall an id to read it:`
const HEADING_TOKENS = textTokens(heading(0))
const ARGUMENT_CHARS = 48

/** How one step is trimmed: these results become stubs or, with `whole`, a list of the calls stands in for the step. */
export interface Cut {
  readonly step: StepEntry
  readonly calls: readonly Call[]
  readonly whole: boolean
  readonly freed: number
}

/** A step goes whole if that frees more than stubs do, and it holds no words for the user and nothing to be kept. */
export function cutOf(step: StepEntry, canStub: CallTest, staysInPlace: (step: StepEntry) => boolean): Cut | undefined {
  let calls: Call[] | undefined
  let freed = 0
  let canGo = step.calls.length > 0 && step.status === "done" && step.text.trim() === ""
  for (const call of step.calls) {
    const mayGo = canStub(call)
    if (!mayGo || call.effect === "delegate") canGo = false
    const saving = mayGo ? trimStub(call).freed : 0
    if (saving > STUB_TOKENS) {
      calls ??= []
      calls.push(call)
      freed += saving
    }
  }
  if (canGo && replyTokens(step) > HEADING_TOKENS && !staysInPlace(step)) {
    const freedWhole = entryTokens(step) - HEADING_TOKENS - textTokens(listing(step))
    if (freedWhole > freed) return { step, calls: step.calls, whole: true, freed: freedWhole }
  }
  return calls && { step, calls, whole: false, freed }
}

/** For cuts in their order. Neighbours that go whole share one block. */
export function cutEdits(projection: Projection, cuts: readonly Cut[]): Edit[] {
  const { windowIndex, resolved } = projection
  const runs: StepEntry[][] = []
  let end = Number.NaN
  for (const { step } of cuts.filter((cut) => cut.whole)) {
    const index = windowIndex.indexOf(step.key) ?? Number.NaN
    if (index === end + 1 && !resolved.notes.has(end)) runs.at(-1)?.push(step)
    else runs.push([step])
    end = index
  }
  const first = lastBlock(projection) + 1
  return [
    ...cuts.flatMap((cut) => (cut.whole ? [] : cut.calls.map(trimStub))),
    ...runs.map((steps, place) => blockOf(steps, first + place)),
  ]
}

function blockOf(steps: readonly StepEntry[], block: number): RangeEdit {
  const text = [heading(block), ...steps.map(listing)].join("\n")
  const [from, to] = [steps[0]?.key ?? "", steps.at(-1)?.key ?? ""]
  const freed = totalTokens(steps) - textTokens(text)
  return { kind: "range", cause: "trim", from, to, keep: [], text, block, topic: "old tool calls", freed }
}

const listing = (step: StepEntry): string =>
  step.calls
    .map(
      (call) =>
        `m${call.tag} ${call.tool} ${argumentExcerpt(mainArgument(call), ARGUMENT_CHARS)}${call.status === "error" ? " (failed)" : ""}`,
    )
    .join("\n")
