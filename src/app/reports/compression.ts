import {
  currentVersions,
  describeAction,
  describeHidden,
  dotted,
  formatMoney,
  formatTime,
  formatTokens,
  hiddenIn,
  type JournalLine,
  plural,
  type Session,
} from "../../core/index.ts"
import { cutNote, loadSession } from "../app.ts"
import type { Report } from "./report.ts"

const MOST_EVENTS = 12

export type Compression = ReturnType<typeof compressionOf>

function compressionOf(session: Session) {
  const { journal, savings } = session
  const events = journal.lines.filter((line) => "rewritten" in line.data)
  const count = (type: JournalLine["type"]) =>
    events.filter((line) => line.type === type && journal.isActive(line.id)).length
  return {
    isCut: !savings.isWhole,
    counts: { prunes: count("prune.applied"), trims: count("trim.applied"), crops: count("crop.applied") },
    hidden: hiddenIn(session),
    savings,
    netDollars: savings.dollars || undefined,
    latest: events.slice(-MOST_EVENTS).map((line) => eventOf(session, line)),
  }
}

function eventOf(session: Session, line: JournalLine) {
  const edits = currentVersions(session.journal.editsOf(line.id))
  const blocks = edits.flatMap(({ edit }) => (edit.kind === "range" && edit.block) || [])
  return { at: line.ts, action: describeAction(line, session.tree), blocks, lapse: session.lapseOf(edits) }
}

export const report: Report<Compression> = {
  read: async (app, id) => compressionOf(await loadSession(app, id)),
  toText: ({ isCut, counts, hidden, savings, netDollars, latest }) => ({
    title: "Compression report",
    rows: [
      isCut && cutNote("The requests, tokens and net figure cover"),
      `${plural(savings.requests, "request")} · ${plural(counts.prunes, "prune")} · ${plural(counts.trims, "trim")} · ${plural(counts.crops, "crop")}`,
      `Hidden from the next request: ${describeHidden(hidden)}`,
      "",
      `Against OpenCode alone, which would have made ${plural(savings.compactionsAlone, "compaction")}:`,
      `${savings.notSent < 0 ? "Sent in addition" : "Not sent"}, over all requests: ~${formatTokens(Math.abs(savings.notSent))} tokens`,
      `Our note, tools, ids, nudges and repeats after a compaction: ~${formatTokens(savings.overhead)} tokens`,
      `Cached again after edits: ~${formatTokens(savings.rewritten)} tokens`,
      `Requests that only pruned, recalled or read again: ${savings.extraRequests}`,
      `Net ${savings.net < 0 ? "cost so far" : "saving"}, at cache prices: ~${formatTokens(Math.abs(savings.net))} input tokens${netDollars === undefined ? "" : ` (${formatMoney(Math.abs(netDollars))})`}`,
      savings.billAlone > 0 &&
        `That is ${Math.round((Math.abs(savings.net) / savings.billAlone) * 100)}% of what its prompts would have cost.`,
      latest.length > 0 && "\nLatest first:",
      ...latest.toReversed().map(eventRow),
    ],
  }),
}

const eventRow = ({ at, action, blocks, lapse }: Compression["latest"][number]): string =>
  dotted(formatTime(at).slice(5, 16), action, blocks.map((block) => `b${block}`).join(" "), lapse)
