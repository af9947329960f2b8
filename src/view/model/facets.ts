import { PROTECTION_TEXT } from "../../core/crop.ts"
import { describeAction } from "../../core/describe.ts"
import { totalFreed } from "../../core/edit.ts"
import type { Call, Entry, StepEntry } from "../../core/entry.ts"
import { formatMoment, formatMoney, formatTokens, plural } from "../../core/format.ts"
import type { SessionEdit } from "../../core/ledger.ts"
import { modelName } from "../../core/model.ts"
import { paybackAfter } from "../../core/price.ts"
import type { Scene } from "../../core/scene.ts"
import { hasUsage, promptTokens } from "../../core/tokens.ts"
import { dotted } from "../text/line.ts"
import { formatDuration } from "../text/time.ts"
import type { CacheMiss } from "./cache-misses.ts"
import { croppableIn } from "./croppable.ts"
import { derived } from "./derived.ts"
import { digestOf, ownSize } from "./digest.ts"
import { gaugeIn, modelOf, nameOf, ownSpend } from "./family.ts"
import { type BranchRow, durationOf, type EditRow, type HistoryRow, type Item, roleOf } from "./row.ts"
import { wholeText } from "./row-facts.ts"
import { standingOf } from "./standing.ts"

/** One with no value is left out. */
export type Fact = readonly [name: string, value: string | false | undefined]

/** A heading with either facts or a text under it. */
type Facet = readonly [title: string, body: readonly Fact[] | string | undefined]

/** What the inspector tells of a row. The short facets come first, so that a long result does not bury them. */
export function facetsOf(scene: Scene, item: Item, asSent: boolean): Facet[] {
  const { row } = item
  if (row.kind === "branch") return branchFacets(scene, row)
  if (row.kind === "edit") return editFacets(scene, row)
  if (row.kind === "prose") return editFacets(scene, row.of)
  const text = wholeText(scene, item, asSent)
  return [
    ["Summary", summaryFacts(scene, { ...item, row })],
    ["Timing", timingFacts(row)],
    ["Crop", item.strand.side === "subagent" ? undefined : cropFacts(scene, { ...item, row })],
    ...(row.kind === "call" ? callFacets(scene, row.call, text, asSent) : messageFacets(row.entry, text, asSent)),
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

function callFacets(scene: Scene, call: Call, text: string, asSent: boolean): Facet[] {
  const tool = scene.prompt?.tools.find(({ name }) => name === call.tool)
  const schema = tool && `${tool.description}\n${JSON.stringify(tool.schema, null, 2) ?? ""}`
  return [
    ["Payload", JSON.stringify(call.input, null, 2)],
    asSent ? ["Result, as sent", text] : ["Result", text + " [image]".repeat(call.attachments.length)],
    ["Schema", schema ?? "Known after this session's next request."],
  ]
}

function summaryFacts(scene: Scene, item: Item<HistoryRow>): Fact[] {
  const { row, strand, number, turn } = item
  const call = row.kind === "call" ? row.call : undefined
  const step = row.entry.kind === "step" ? row.entry : undefined
  const { stored, sent, misses } = digestOf(scene, { ...item, open: true }, "default")
  const place = [`T${number}`, step && `step ${stepNumber(turn?.entries, step)}`, call?.tool ?? roleOf(row.entry)]
  const share = strand.side === "path" && shareText(sent, gaugeIn(scene).tokens)
  const child = call?.child
  return [
    ["Row", place.filter(Boolean).join(" › ")],
    ["Status", call ? call.status : step && dotted(step.status, step.error)],
    ["Model", step && modelName(step.model)],
    ["Tokens", dotted(`~${formatTokens(stored)}`, sent !== stored && `~${formatTokens(sent)} sent`, share)],
    ["Request", step && requestText(step)],
    ["Cache", misses[0] && missText(misses[0])],
    ["Subagent", child && scene.transcripts.has(child) && `its own spend is ${formatMoney(ownSpend(scene, child))}`],
    ["Label", scene.tree.labels.get(row.id)],
    ["Session", scene.tree.branches.size > 0 && strand.side !== "subagent" && nameOf(scene, strand.session)],
  ]
}

function timingFacts(row: HistoryRow): Fact[] {
  const started = row.kind === "call" ? row.call.started : undefined
  const thinking = row.kind === "message" && row.entry.kind === "step" && row.entry.reasoningTime
  const ms = durationOf(row)
  return [
    ["Started", formatMoment(started ?? row.entry.created)],
    ["Took", ms !== undefined && formatDuration(ms)],
    ["Thinking", thinking && formatDuration(thinking.end - thinking.start)],
  ]
}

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

const stepNumbers = derived(
  (entries: readonly Entry[]) =>
    new Map(entries.filter((entry) => entry.kind === "step").map((step, at) => [step, at + 1])),
)
const stepNumber = (entries: readonly Entry[] = [], step: StepEntry) => stepNumbers(entries).get(step) ?? 1

const requestText = (step: StepEntry) =>
  hasUsage(step) &&
  dotted(
    `${formatTokens(promptTokens(step.usage))} in`,
    step.usage.cacheRead > 0 && `${formatTokens(step.usage.cacheRead)} cached`,
    `${formatTokens(step.usage.output + step.usage.reasoning)} out`,
    step.cost > 0 && formatMoney(step.cost),
  )

function cropFacts(scene: Scene, { row, strand }: Item<HistoryRow>): Fact[] {
  const { state, by } = standingOf(strand.context, row)
  const isPinned = strand.context.layout.pins.has(row.id)
  const protection =
    strand.side === "path" && row.kind === "call" ? croppableIn(scene).get(row.id)?.protections : undefined
  const states = {
    whole: isPinned ? "whole, and pinned" : "whole",
    stubbed: "as a stub",
    hidden: "not at all",
    compacted: "only through a compaction's summary",
    unsent: "never",
  }
  const why = protection?.map((name) => PROTECTION_TEXT[name]).join("; ")
  return [
    ["Sent", states[state] + (strand.side === "path" ? "" : ", in its own session")],
    ["By", by && describeAction(by.line, scene.tree)],
    ["By rule", protection && (why ? `left alone: ${why}` : "would be marked")],
  ]
}

function editFacets(scene: Scene, { held, edits }: EditRow): Facet[] {
  const { edit, line: made, active } = held
  const freed = totalFreed(edits.map((one) => one.edit))
  return [
    [
      "Summary",
      [
        ["Made by", describeAction(made, scene.tree)],
        ["Status", active ? "in force" : "undone"],
        ["Tokens", freed > 0 ? `frees ~${formatTokens(freed)}` : `adds ~${formatTokens(-freed)}`],
        ["Price", priceText(scene, held)],
        ["Keeps", edit.kind === "range" && edit.keep.length > 0 && plural(edit.keep.length, "protected message")],
      ],
    ],
    ["Timing", [["Made", formatMoment(made.ts)]]],
    ["Payload", [...new Set(edits.map((one) => one.edit.text))].join("\n\n")],
  ]
}

function priceText(scene: Scene, { line: { data } }: SessionEdit): string | undefined {
  const freed = totalFreed(data.edits)
  if (!("rewritten" in data) || freed <= 0) return undefined
  const requests = plural(paybackAfter(freed, data.rewritten, modelOf(scene)), "request")
  return `~${formatTokens(data.rewritten)} cached again, paid back after ${requests}`
}

function branchFacets(scene: Scene, { limb }: BranchRow): Facet[] {
  const { session, branch } = limb
  const transcript = branch && scene.transcripts.get(session)
  const size = transcript && ownSize(transcript, limb.from)
  const created = scene.sessions.get(session)?.created
  return [
    [
      "Summary",
      [
        ["Branch", nameOf(scene, session)],
        ["Status", dotted(branch?.status ?? "trunk", limb.deleted && "deleted in OpenCode", branch?.note)],
        ["Parent", branch && nameOf(scene, branch.parent)],
        ["Model", branch?.model && modelName(branch.model)],
        [
          "Its own",
          dotted(
            size && `${plural(size.turns, "turn")} · ~${formatTokens(size.tokens)} tokens`,
            formatMoney(ownSpend(scene, session)),
          ),
        ],
        ["Session", session],
      ],
    ],
    [
      "Timing",
      [
        ["Opened", created !== undefined && formatMoment(created)],
        ["Closed", branch?.closedBy && formatMoment(branch.closedBy.ts)],
      ],
    ],
  ]
}
