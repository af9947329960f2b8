import { describeAction, formatMoney, formatTokens, type JournalLine, plural, type Session } from "../../core/index.ts"
import { type App, cutNote, loadSession } from "../app.ts"
import { noArguments, parseFlags } from "../commands/arguments.ts"
import { hiddenSummary } from "./status.ts"

const MOST_EVENTS = 12

export async function showReport(app: App, session: string, args: string): Promise<void> {
  noArguments(parseFlags(args, {}).positionals)
  const here = await loadSession(app, session)
  const { journal, savings } = here
  const events = journal.lines.filter((line) => "rewritten" in line.data)
  const count = (type: JournalLine["type"]) =>
    events.filter((line) => line.type === type && journal.isActive(line.id)).length
  const net = Math.abs(savings.net)
  const money = savings.dollars === 0 ? "" : ` (${formatMoney(Math.abs(savings.dollars))})`
  const share =
    savings.billAlone > 0 ? `, ${Math.round((net / savings.billAlone) * 100)}% of OpenCode's bill for prompts` : ""
  const rows = [
    ...(savings.isWhole ? [] : [cutNote("The requests, tokens and net figure cover")]),
    `${plural(savings.requests, "request")} · ${plural(count("prune.applied"), "prune")} · ${plural(count("trim.applied"), "trim")} · ${plural(count("crop.applied"), "crop")}`,
    `Hidden from the next request: ${hiddenSummary(here)}`,
    "",
    `Against OpenCode alone, which would have made ${plural(savings.compactionsAlone, "compaction")}:`,
    `${savings.notSent < 0 ? "Sent in addition" : "Not sent"}, over all requests: ~${formatTokens(Math.abs(savings.notSent))} tokens`,
    `Our note, tools, ids and nudges: ~${formatTokens(savings.overhead)} tokens`,
    `Cached again after edits: ~${formatTokens(savings.rewritten)} tokens`,
    `Requests that only pruned, recalled or read again: ${savings.extraRequests}`,
    `Net ${savings.net < 0 ? "cost so far" : "saving"}, at cache prices: ~${formatTokens(net)} input tokens${money}${share}`,
    ...(events.length > 0 ? ["", "Latest first:"] : []),
    ...events
      .slice(-MOST_EVENTS)
      .reverse()
      .map((line) => eventRow(here, line)),
  ]
  await app.ui.show("Compression report", rows.join("\n"))
}

function eventRow({ journal, tree, windowIndex }: Session, line: JournalLine): string {
  const edits = journal.editsOf(line.id)
  const blocks = edits.flatMap(({ edit }) => (edit.kind === "range" && edit.block ? `b${edit.block}` : []))
  const active = edits.filter((applied) => applied.active)
  const state =
    active.length === 0 ? "undone" : !active.some((applied) => windowIndex.reaches(applied)) && "no longer applies"
  const time = new Date(line.ts).toLocaleString("sv").slice(5, 16)
  return [time, describeAction(line, tree), blocks.join(" "), state].filter(Boolean).join(" · ")
}
