import { PROTECTION_TEXT } from "../../core/crop.ts"
import { describeAction } from "../../core/describe.ts"
import { totalFreed } from "../../core/edit.ts"
import type { Entry, StepEntry } from "../../core/entry.ts"
import { formatMoney, formatTokens, plural } from "../../core/format.ts"
import type { SessionEdit } from "../../core/ledger.ts"
import { modelName } from "../../core/model.ts"
import { paybackAfter } from "../../core/price.ts"
import type { Scene } from "../../core/scene.ts"
import { hasUsage, promptTokens } from "../../core/tokens.ts"
import { croppableIn } from "../model/croppable.ts"
import { derived } from "../model/derived.ts"
import { digestOf, ownSize } from "../model/digest.ts"
import { gaugeIn, modelOf, nameOf, ownSpend } from "../model/family.ts"
import {
  type BranchRow,
  durationOf,
  type EditRow,
  editRowOf,
  type HistoryRow,
  type Item,
  isHistory,
  roleOf,
} from "../model/row.ts"
import { wholeText } from "../model/row-facts.ts"
import { standingOf } from "../model/standing.ts"
import { wrap } from "../text/cells.ts"
import { bold, dotted, fit, type Line, line, muted, rule, span, widthOf } from "../text/line.ts"
import { formatDuration, formatMoment } from "../text/time.ts"

type Fact = readonly [name: string, value: string | false | undefined]

/** A heading with either facts or a text under it. */
type Facet = readonly [title: string, body: readonly Fact[] | string | undefined]

const NAME_COLUMN = 9
/** More than the hosts let a result be. Copying gives the rest. */
const MOST_CHARS = 100_000

/** The short facets come first, so that a long result does not push them out of sight. */
export const inspectorLines = derived((item: Item, scene: Scene, width: number, asSent: boolean): readonly Line[] => {
  const { row } = item
  const edit = editRowOf(row)
  const facets = edit
    ? editFacets(scene, edit)
    : isHistory(row)
      ? historyFacets(scene, { ...item, row }, asSent)
      : row.kind === "branch"
        ? branchFacets(scene, row)
        : []
  return facets.flatMap(([title, body]) => {
    const lines = typeof body === "string" ? textLines(body, width) : factLines(body ?? [], width)
    const heading = [bold(title), span(" ")]
    return lines.length > 0 ? [line(heading, rule(width - widthOf(heading))), ...lines] : []
  })
})

function textLines(text: string, width: number): Line[] {
  if (text === "") return []
  const lines = wrap(text.slice(0, MOST_CHARS), width).map((part) => [span(part)])
  return text.length > MOST_CHARS
    ? [...lines, [muted(`… ${formatTokens(text.length - MOST_CHARS)} more characters`)]]
    : lines
}

const factLines = (facts: readonly Fact[], width: number): Line[] =>
  facts.flatMap(([name, value]) =>
    value
      ? wrap(value, width - NAME_COLUMN).map((part, place) =>
          line(fit([muted(place ? "" : name)], NAME_COLUMN), span(part)),
        )
      : [],
  )

function historyFacets(scene: Scene, item: Item<HistoryRow>, asSent: boolean): Facet[] {
  const { row, strand, number } = item
  const { entry } = row
  const call = row.kind === "call" ? row.call : undefined
  const step = entry.kind === "step" ? entry : undefined
  const { stored, sent, misses } = digestOf(scene, { ...item, open: true }, "default")
  const whole = gaugeIn(scene).tokens
  const share =
    strand.side === "path" &&
    whole > 0 &&
    sent > 0 &&
    `${Math.min(100, (sent / whole) * 100).toFixed(1)}% of the context`
  const ms = durationOf(row)
  const tool = scene.prompt?.tools.find(({ name }) => name === call?.tool)
  const text = wholeText(scene, item, asSent)
  return [
    [
      "Summary",
      [
        [
          "Row",
          [`T${number}`, step && `step ${stepNumber(item.turn?.entries, step)}`, call?.tool ?? roleOf(entry)]
            .filter(Boolean)
            .join(" › "),
        ],
        ["Status", call ? call.status : step && dotted(step.status, step.error)],
        ["Model", step && modelName(step.model)],
        ["Tokens", dotted(`~${formatTokens(stored)}`, sent !== stored && `~${formatTokens(sent)} sent`, share)],
        ["Request", step && requestText(step)],
        [
          "Cache",
          misses[0] &&
            `miss: ${formatTokens(misses[0].tokens)} billed again, ${MISS_CAUSES[misses[0].cause ?? "unknown"]}`,
        ],
        [
          "Subagent",
          call?.child &&
            scene.transcripts.has(call.child) &&
            `its own spend is ${formatMoney(ownSpend(scene, call.child))}`,
        ],
        ["Label", scene.tree.labels.get(row.id)],
        ["Session", scene.tree.branches.size > 0 && strand.side !== "subagent" && nameOf(scene, strand.session)],
      ],
    ],
    [
      "Timing",
      [
        ["Started", formatMoment(call?.started ?? entry.created)],
        ["Took", ms !== undefined && formatDuration(ms)],
        ["Thinking", !call && step?.reasoningTime && formatDuration(step.reasoningTime.end - step.reasoningTime.start)],
      ],
    ],
    ["Crop", strand.side === "subagent" ? undefined : cropFacts(scene, item)],
    [call || !asSent ? "Payload" : "Payload, as sent", call ? JSON.stringify(call.input, null, 2) : text],
    ["Thinking", !call && !asSent && step?.reasoning !== text ? step?.reasoning : undefined],
    [asSent ? "Result, as sent" : "Result", call && text + (asSent ? "" : " [image]".repeat(call.images))],
    [
      "Schema",
      call &&
        (tool
          ? `${tool.description}\n${JSON.stringify(tool.schema, null, 2)}`
          : "Known after this session's next request."),
    ],
  ]
}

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
