import type { Bill } from "../../harness/provider/billing.ts"
import { MODELS, type ModelName } from "../../harness/provider/models.ts"
import { type Block, blocksOf, initiatorOf } from "../../harness/provider/prompt.ts"
import type { Prompt } from "../../harness/provider/types.ts"
import { sum } from "../table.ts"
import type { Actor, PlayedStep } from "./actor.ts"

/** What one replay of a session came to. Money is in dollars. */
export interface Account {
  /** Every prompt, and the output of compactions and added steps. */
  bill: number
  /** The output of the script's own steps, which no plugin changes. */
  scriptOutput: number
  /** The size of each request but the compactions, in tokens. */
  sizes: number[]
  /** Requests that did not start with the one before, those after a compaction aside. */
  breaks: number
  compactions: number
  /** Steps for repeated reads and prunes. */
  addedSteps: number
  /** Requests that Copilot would count as the user's though they follow a tool step. */
  premiumSteps: number
  edits: Actor["edits"]
  /** The net saving that the plugin's report claims. */
  reported?: number
}

/** Adds up the requests of one replay. */
export class Meter {
  private readonly totals = { bill: 0, scriptOutput: 0, breaks: 0, compactions: 0, addedSteps: 0, premiumSteps: 0 }
  private readonly sizes: number[] = []
  private previous: readonly Block[] = []
  private midTurn = false

  /** `step` is what answered the request, and nothing for a compaction. */
  add(request: Prompt, cost: Bill["cost"], step: PlayedStep | undefined): void {
    const { totals } = this
    totals.bill += cost.prompt
    totals[step && !step.added ? "scriptOutput" : "bill"] += cost.output
    if (!step) {
      totals.compactions++
      this.previous = []
      this.midTurn = false
      return
    }
    const blocks = blocksOf(request)
    this.sizes.push(sum(blocks.map(({ tokens }) => tokens)))
    if (this.previous.some(({ identity }, index) => identity !== blocks[index]?.identity)) totals.breaks++
    if (step.added) totals.addedSteps++
    if (this.midTurn && initiatorOf(request) === "user") totals.premiumSteps++
    this.previous = blocks
    this.midTurn = step.calls.length > 0
  }

  close({ edits }: Actor, reported: number | undefined): Account {
    return { ...this.totals, sizes: this.sizes, edits, reported }
  }
}

export const REPORT_COMMAND = "/ctree report"
const NET_LINE = /^Net (saving|cost)\b.*?([\d.]+)([kM]?) input tokens(?: \(\$([\d.]+)\))?/m

/** The dollars that the plugin's report says were saved. Of its two rounded figures, the finer one is taken. */
export function reportedSaving(report: string, model: ModelName): number {
  const [, word, count, unit, dollars] = NET_LINE.exec(report) ?? []
  if (!word) throw new Error(`The plugin's report has no line that matches ${NET_LINE}:\n${report}`)
  const tokens = Number(count) * (unit === "M" ? 1e6 : unit === "k" ? 1e3 : 1)
  const saved = unit === "M" && dollars ? Number(dollars) : (tokens * MODELS[model].cost.input) / 1e6
  return word === "saving" ? saved : -saved
}
