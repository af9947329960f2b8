import {
  type Bill,
  billOf,
  type CacheMiss,
  type Call,
  describeAction,
  dotted,
  type Entry,
  formatDuration,
  formatMoney,
  formatTime,
  formatTokens,
  hasUsage,
  isByRule,
  isStep,
  modelName,
  PROTECTION_TEXT,
  paybackAfter,
  plural,
  promptTokens,
  type Session,
  type SessionEdit,
  type StepEntry,
  type TreeSnapshot,
  totalFreed,
  trimAccountOf,
  trimSaving,
  whyTrimmed,
} from "../../core/index.ts"
import { ownSize, stateOf } from "./branch-nodes.ts"
import { digestOf } from "./digest.ts"
import {
  type BranchRow,
  durationOf,
  type EditRow,
  type HistoryRow,
  headsTurn,
  type Item,
  roleOf,
  subjectOf,
} from "./row.ts"
import { sessionIn, subagentSpend } from "./sessions.ts"
import { visibilityOf, wholeText } from "./visibility.ts"

/** One with no value is left out. */
export type Fact = readonly [name: string, value: string | false | undefined]

/** A heading with either facts or a text under it. */
type Facet = readonly [title: string, body: readonly Fact[] | string | undefined]

/** What the inspector tells of a row. The short facets come first, so that a long result does not bury them. */
export function facetsOf(snapshot: TreeSnapshot, listed: Item, asSent: boolean): Facet[] {
  const item = subjectOf(listed)
  const { row } = item
  if (row.kind === "branch") return branchFacets(snapshot, row)
  if (row.kind === "edit") return editFacets(item.scope.session, row)
  if (row.kind === "prose") return editFacets(item.scope.session, row.of)
  const text = wholeText(snapshot, item, asSent)
  return [
    ["Summary", summaryFacts(snapshot, { ...item, row })],
    ["Timing", timingFacts(row)],
    ["Crop", item.scope.side === "subagent" ? undefined : cropFacts({ ...item, row })],
    ...(row.kind === "call" ? callFacets(snapshot, row.call, text, asSent) : messageFacets(row.entry, text, asSent)),
  ]
}

function messageFacets(entry: Entry, text: string, asSent: boolean): Facet[] {
  if (asSent) return [["Payload, as sent", text]]
  const thinking = entry.kind === "step" && entry.reasoning !== text ? entry.reasoning : undefined
  return [
    ["Payload", text],
    ["Thinking", thinking],
  ]
}

function callFacets(snapshot: TreeSnapshot, call: Call, text: string, asSent: boolean): Facet[] {
  const tool = snapshot.prompt?.tools.find(({ name }) => name === call.tool)
  const schema = tool && `${tool.description}\n${JSON.stringify(tool.schema, null, 2) ?? ""}`
  return [
    ["Payload", JSON.stringify(call.input, null, 2)],
    asSent ? ["Result, as sent", text] : ["Result", text + " [image]".repeat(call.attachments.length)],
    ["Schema", schema ?? "Known after this session's next request."],
  ]
}

function summaryFacts(snapshot: TreeSnapshot, item: Item<HistoryRow>): Fact[] {
  const { row, scope, number, turn } = item
  const call = row.kind === "call" ? row.call : undefined
  const step = row.entry.kind === "step" ? row.entry : undefined
  const { stored, sent, misses } = digestOf({ ...item, open: true }, "default")
  const place = [
    number > 0 && `T${number}`,
    step && `step ${(turn?.entries.filter(isStep).indexOf(step) ?? 0) + 1}`,
    call?.tool ?? roleOf(row.entry),
  ]
  const share = scope.side === "path" && shareText(sent, scope.session.size.tokens)
  const spend = subagentSpend(snapshot, call)
  return [
    ["Row", place.filter(Boolean).join(" › ")],
    ["Status", call ? call.status : step && dotted(step.status, step.error)],
    ["Model", step && modelName(step.model)],
    ["Tokens", dotted(`~${formatTokens(stored)}`, sent !== stored && `~${formatTokens(sent)} sent`, share)],
    ["Request", step && requestText(step)],
    ["Turn", headsTurn(item) && billText(billOf(turn?.entries ?? []))],
    ["Cache", misses[0] && missText(misses[0])],
    ["Subagent", spend !== undefined && `its own spend is ${formatMoney(spend)}`],
    ["Label", snapshot.tree.labels.get(row.id)],
    ["Session", snapshot.tree.branches.size > 0 && scope.side !== "subagent" && sessionIn(snapshot, scope.owner).name],
  ]
}

function timingFacts(row: HistoryRow): Fact[] {
  const started = row.kind === "call" ? row.call.started : undefined
  const thinking = row.kind === "message" && row.entry.kind === "step" && row.entry.reasoningTime
  const ms = durationOf(row)
  return [
    ["Started", formatTime(started ?? row.entry.created)],
    ["Took", ms !== undefined && formatDuration(ms)],
    ["Thinking", thinking && formatDuration(thinking.end - thinking.start)],
  ]
}

const billText = ({ dollars, tokens }: Bill) =>
  dotted(dollars > 0 && formatMoney(dollars), tokens > 0 && `${formatTokens(tokens)} tokens in and out`)

const shareText = (tokens: number, whole: number) =>
  tokens > 0 && whole > 0 && `${Math.min(100, (tokens / whole) * 100).toFixed(1)}% of the context`

const missText = ({ tokens, cause }: CacheMiss) =>
  `miss: ${formatTokens(tokens)} billed again, ${MISS_CAUSES[cause ?? "unknown"]}`

const MISS_CAUSES = {
  "model switch": "after a model switch",
  compaction: "after a compaction",
  edit: "after an edit to the context",
  idle: "after a long wait",
  unknown: "cause unknown",
}

const requestText = (step: StepEntry) =>
  hasUsage(step) &&
  dotted(
    `${formatTokens(promptTokens(step.usage))} in`,
    step.usage.cacheRead > 0 && `${formatTokens(step.usage.cacheRead)} cached`,
    `${formatTokens(step.usage.output + step.usage.reasoning)} out`,
    step.cost > 0 && formatMoney(step.cost),
  )

function cropFacts({ row, scope }: Item<HistoryRow>): Fact[] {
  const { state, by } = visibilityOf(scope.session, row)
  const isPinned = scope.session.resolved.pins.has(row.id)
  const protection = scope.side === "path" ? scope.session.croppable.get(row.id)?.protections : undefined
  const states = {
    whole: isPinned ? "whole, and pinned" : "whole",
    stubbed: "as a stub",
    hidden: "not at all",
    compacted: "only through a compaction's summary",
    unsent: "never",
  }
  const why = protection?.map((name) => PROTECTION_TEXT[name]).join("; ")
  return [
    ["Sent", states[state] + (scope.side === "path" ? "" : ", in its own session")],
    ["By", by && describeAction(by.line, scope.session.tree)],
    ["By rule", protection && (why ? `left alone: ${why}` : "would be marked")],
  ]
}

function editFacets(session: Session, { applied, edits }: EditRow): Facet[] {
  const { edit, line: made, active } = applied
  const freed = totalFreed(edits.map((one) => one.edit))
  const account = isByRule(edit) && trimAccountOf(made, session)
  return [
    [
      "Summary",
      [
        ["Made by", describeAction(made, session.tree)],
        ["Status", active ? "in force" : "undone"],
        ["Tokens", freed > 0 ? `frees ~${formatTokens(freed)}` : `adds ~${formatTokens(-freed)}`],
        ["Price", priceText(session, applied)],
        ["Why", account && whyTrimmed(account, session)],
        ["So far", account && trimSaving(account, session)],
        ["Keeps", edit.kind === "range" && edit.keep.length > 0 && plural(edit.keep.length, "protected message")],
      ],
    ],
    ["Timing", [["Made", formatTime(made.ts)]]],
    ["Payload", [...new Set(edits.map((one) => one.edit.text))].join("\n\n")],
  ]
}

function priceText({ tariff }: Session, { line: { data } }: SessionEdit): string | undefined {
  const freed = totalFreed(data.edits)
  if (!("rewritten" in data) || freed <= 0) return undefined
  const requests = plural(paybackAfter(freed, data.rewritten, tariff), "request")
  return `~${formatTokens(data.rewritten)} cached again, paid back after ${requests}`
}

function branchFacets(snapshot: TreeSnapshot, { node }: BranchRow): Facet[] {
  const { session, branch } = node
  const size = ownSize(snapshot, node)
  const created = snapshot.infos.get(session)?.created
  return [
    [
      "Summary",
      [
        ["Branch", sessionIn(snapshot, session).name],
        ["Status", dotted(stateOf(snapshot, node), branch?.note)],
        ["Parent", branch && sessionIn(snapshot, branch.parent).name],
        ["Model", branch?.model && modelName(branch.model)],
        [
          "Its own",
          dotted(
            size && `${plural(size.turns, "turn")} · ~${formatTokens(size.tokens)} tokens`,
            formatMoney(sessionIn(snapshot, session).spend),
          ),
        ],
        ["Worktree", branch?.worktree?.path],
        ["Session", session],
      ],
    ],
    [
      "Timing",
      [
        ["Opened", created !== undefined && formatTime(created)],
        ["Closed", branch?.closedBy && formatTime(branch.closedBy.ts)],
      ],
    ],
  ]
}
