import { describeAction } from "../../core/describe.ts"
import { formatMoney, formatTokens, plural } from "../../core/format.ts"
import type { Line } from "../../core/line.ts"
import { entriesAfter } from "../../core/price.ts"
import { savingsOf } from "../../core/savings.ts"
import { type App, cutNote, type Here, isCutAfter, look } from "../app.ts"
import { noArguments, parseFlags } from "../commands/arguments.ts"
import { hiddenSummary } from "./status.ts"

const MOST_EVENTS = 12

export async function showReport(app: App, session: string, args: string): Promise<void> {
  noArguments(parseFlags(args, {}).positionals)
  const here = await look(app, session)
  const { ledger, model, options, branch } = here
  const savings = savingsOf(entriesAfter(here.entries, branch?.anchor), ledger.edits, {
    model,
    assisted: options.enabled,
  })
  const events = ledger.lines.filter((line) => "rewritten" in line.data)
  const count = (type: Line["type"]) => events.filter((line) => line.type === type && ledger.isActive(line.id)).length
  const net = Math.abs(savings.net)
  const money = model?.prices?.input ? ` (${formatMoney((net * model.prices.input) / 1e6)})` : ""
  const rows = [
    ...(isCutAfter(here, branch?.anchor) ? [cutNote("The requests, tokens and net figure cover")] : []),
    `${plural(savings.requests, "request")} · ${plural(count("prune.applied"), "prune")} · ${plural(count("trim.applied"), "trim")} · ${plural(count("crop.applied"), "crop")}`,
    `Hidden from the next request: ${hiddenSummary(here)}`,
    "",
    `Not sent, over all requests: ~${formatTokens(savings.notSent)} tokens`,
    `Our note, tools, ids and nudges: ~${formatTokens(savings.overhead)} tokens`,
    `Cached again after edits: ~${formatTokens(savings.rewritten)} tokens`,
    `Net ${savings.net < 0 ? "cost so far" : "saving"}, at cache prices: ~${formatTokens(net)} input tokens${money}`,
    ...(events.length > 0 ? ["", "Latest first:"] : []),
    ...events
      .slice(-MOST_EVENTS)
      .reverse()
      .map((line) => eventRow(here, line)),
  ]
  await app.ui.show("Compression report", rows.join("\n"))
}

function eventRow({ ledger, tree, context }: Here, line: Line): string {
  const edits = ledger.editsOf(line.id)
  const blocks = edits.flatMap(({ edit }) => (edit.kind === "range" && edit.block ? `b${edit.block}` : []))
  const active = edits.filter((held) => held.active)
  const state =
    active.length === 0 ? "undone" : !active.some((held) => context.places.reaches(held)) && "no longer applies"
  const time = new Date(line.ts).toLocaleString("sv").slice(5, 16)
  return [time, describeAction(line, tree), blocks.join(" "), state].filter(Boolean).join(" · ")
}
