import {
  billOf,
  croppedFor,
  describeNextRequest,
  dotted,
  type Entry,
  formatMoney,
  formatTokens,
  hasUsage,
  isStep,
  modelName,
  nextRequestOf,
  openingOf,
  plural,
  someRows,
  splitTurns,
  type Usage,
  withoutCopies,
} from "../../core/index.ts"
import { type App, cutNote, loadSession } from "../app.ts"
import type { Report } from "./report.ts"
import { MORE_IN_JSON } from "./report.ts"

const MOST_TURNS = 10

/** Dollars as the host priced them, and tokens as the provider counted them. */
function tallyOf(entries: readonly Entry[]) {
  const usages = entries.filter(hasUsage).map(({ usage }) => usage)
  const sum = (kind: keyof Usage) => usages.reduce((tokens, usage) => tokens + usage[kind], 0)
  return {
    ...billOf(entries),
    requests: usages.length,
    input: sum("input"),
    cacheRead: sum("cacheRead"),
    cacheWrite: sum("cacheWrite"),
    output: sum("output") + sum("reasoning"),
  }
}

type Tally = ReturnType<typeof tallyOf>

async function read(app: App, id: string, asked?: { includeCropped?: boolean }) {
  const session = await loadSession(app, id)
  const own = withoutCopies(session.own)
  const cropped = croppedFor(session, asked?.includeCropped)
  const byModel = Map.groupBy(own.filter(isStep), (step) => modelName(step.model))
  return {
    isCut: session.isCutAfter(session.branch?.anchor),
    total: { ...tallyOf(own), dollars: session.spend },
    nextRequest: nextRequestOf(session),
    models: [...byModel].map(([model, steps]) => ({ model, ...tallyOf(steps) })),
    turns: splitTurns(own).map((turn, place) => ({
      number: place + 1,
      kind: turn[0]?.kind === "compaction" ? "compaction" : "turn",
      prompt: openingOf(turn, cropped),
      ...tallyOf(turn),
      steps: turn.filter(isStep).map((step) => ({ at: step.created, ...tallyOf([step]) })),
    })),
  }
}

export const report: Report<Awaited<ReturnType<typeof read>>> = {
  read,
  toText({ isCut, total, nextRequest, models, turns }) {
    // A plan with no prices is measured in tokens.
    const amount = (bill: Tally) => (total.dollars > 0 ? bill.dollars : bill.tokens)
    const shown = (bill: Tally) =>
      total.dollars > 0 ? formatMoney(amount(bill)) : `${formatTokens(amount(bill))} tokens`
    const turnRow = (turn: (typeof turns)[number]) =>
      dotted(shown(turn), `#${turn.number} ${turn.prompt ?? (turn.kind === "turn" ? "continued" : turn.kind)}`)
    const dearest = turns.filter((turn) => amount(turn) > 0).sort((a, b) => amount(b) - amount(a))
    return {
      title: `Spend: ${shown(total)} in ${plural(total.requests, "request")}`,
      rows: [
        isCut && cutNote("The requests, tokens and turns cover"),
        `Tokens: ${formatTokens(total.input)} in · ${formatTokens(total.cacheRead)} read from the cache · ${formatTokens(total.cacheWrite)} written to it · ${formatTokens(total.output)} out`,
        nextRequest.tokens > 0 && `Next request: ${describeNextRequest(nextRequest)}`,
        models.length > 0 && "\nBy model:",
        ...models.map((bill) => dotted(shown(bill), bill.model, plural(bill.requests, "request"))),
        dearest.length > 0 && "\nBy turn, dearest first:",
        ...someRows(dearest.map(turnRow), MOST_TURNS, MORE_IN_JSON),
      ],
    }
  },
}
