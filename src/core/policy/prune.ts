import { excerpt, formatTokens } from "../format.ts"
import { bodyOf, type RangeEdit, type StubEdit } from "../journal/edit.ts"
import { ofKind } from "../journal/session-journal.ts"
import type { Projection } from "../projection/projection.ts"
import type { PlacedRange } from "../projection/resolve.ts"
import { findTag, parseTag } from "../projection/tags.ts"
import type { IndexRange } from "../projection/window-index.ts"
import { type Entry, isStep } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { totalTokens } from "../transcript/tokens.ts"
import { rangeEdit, sentWithin, stubEdit } from "./cuts.ts"
import type { CallTest } from "./protection.ts"

export interface AskedRange {
  readonly start: string
  readonly end: string
  readonly summary: string
}

/** A call that cannot be carried out. The message is for the model, and says how to make it right. */
export class BadPrune extends Error {}

export interface PrunePolicy {
  readonly isProtected: CallTest
  /** Messages and results that stay: the working state, and what the user restored. */
  readonly kept: ReadonlySet<Key>
  /** The index of the step that made the call. Nothing from there on can be pruned. */
  readonly callerAt: number
  readonly longestSummary: number
}

export interface PlannedBlock {
  readonly edit: RangeEdit
  readonly span: IndexRange
  /** For the unprotected results of the steps that stay. */
  readonly stubs: readonly StubEdit[]
  /** Numbers of the blocks that it took in without citing them. */
  readonly dropped: readonly number[]
}

/** Pruning nothing but old summaries has to be worth the cache that it breaks. */
const LEAST_GAIN_FROM_BLOCKS = 128
const CITATION = /(?<!\w)\(b(\d+)\)/gi

/** Stands for a result of a step that a block had to leave in place. */
const blockStub = (block: number): string => `[pruned into b${block}]`

/** The highest number that a block has had. An undone block keeps its own. */
export const lastBlock = ({ edits }: Projection): number =>
  edits.filter(ofKind("range")).reduce((most, { edit }) => Math.max(most, edit.block ?? 0), 0)

/** The window must have its tags. Throws unless every range can be pruned. */
export function planBlocks(
  projection: Projection,
  topic: string,
  asked: readonly AskedRange[],
  policy: PrunePolicy,
): PlannedBlock[] {
  const ranges = asked
    .map((range) => ({ ...range, span: spanOf(projection, range, policy) }))
    .sort((a, b) => a.span.first - b.span.first)
  const last = lastBlock(projection)
  return ranges.map((range, place) => {
    const before = ranges[place - 1]
    if (before && before.span.last >= range.span.first) {
      throw new BadPrune(
        `${nameOf(before)} and ${nameOf(range)} overlap once widened to whole steps and blocks. Give them as one range.`,
      )
    }
    return planBlock(projection, range, { number: last + place + 1, topic }, policy)
  })
}

const nameOf = ({ start, end }: AskedRange) => `${excerpt(start, 20)}..${excerpt(end, 20)}`

/** Grows a span over every range that it overlaps. */
export function widened({ resolved }: Projection, span: IndexRange): IndexRange {
  let grown = span
  for (const range of [...resolved.ranges, ...resolved.ranges.toReversed()]) {
    if (range.first > grown.last || range.last < grown.first) continue
    grown = { first: Math.min(grown.first, range.first), last: Math.max(grown.last, range.last) }
  }
  return grown
}

function spanOf(projection: Projection, range: AskedRange, { callerAt }: PrunePolicy): IndexRange {
  const { first } = boundary(projection, range.start)
  const { last } = boundary(projection, range.end)
  if (first > last) throw new BadPrune(`${nameOf(range)} is reversed. Give the earlier id as start.`)
  if (last >= callerAt)
    throw new BadPrune(`${nameOf(range)} reaches into this very step. End it at an id that you have already seen.`)
  return widened(projection, { first, last })
}

function boundary(projection: Projection, id: string): IndexRange {
  const ref = parseTag(id)
  if (!ref)
    throw new BadPrune(
      `"${excerpt(id, 40)}" is not an id. Use the tag that ends a message or result, such as m12, or a block's, such as b2.`,
    )
  const { ranges } = projection.resolved
  const outerAround = (index: number) => ranges.find((range) => range.first <= index && index <= range.last)
  const covered = (name: string, outer: PlacedRange | undefined) => {
    const block = outer?.applied.edit.block
    return new BadPrune(
      block
        ? `${name} is already inside block b${block}. Use b${block} as the boundary, or an id outside it.`
        : `${name} was removed by the user. Use an id that you can see.`,
    )
  }

  if (ref.kind === "block") {
    const block = ranges.find((range) => range.applied.edit.block === ref.number)
    if (!block) throw new BadPrune(`There is no block b${ref.number}. ${visibleIds(projection)}`)
    if (block.absorbed) throw covered(`b${ref.number}`, outerAround(block.first))
    return block
  }
  const found = findTag(projection.window, ref.number)
  if (!found) throw new BadPrune(`There is no m${ref.number} in this conversation now. ${visibleIds(projection)}`)
  const outer = projection.resolved.isHidden(found.index) ? outerAround(found.index) : undefined
  // A trimmed block lists the ids of its calls, so the model does see them.
  if (outer && outer.applied.edit.cause !== "trim") throw covered(`m${ref.number}`, outer)
  return { first: found.index, last: found.index }
}

function visibleIds({ sent, resolved }: Projection): string {
  const tags = sent.flatMap((entry): readonly { tag?: number }[] =>
    entry.kind === "user" ? [entry] : isStep(entry) ? entry.calls.filter((call) => call.status !== "running") : [],
  )
  const blocks = resolved.ranges.flatMap(({ absorbed, applied }) =>
    !absorbed && applied.edit.block ? [`b${applied.edit.block}`] : [],
  )
  return `Ids run from m${tags[0]?.tag} to m${tags.at(-1)?.tag}${blocks.length > 0 ? `, with blocks ${blocks.join(", ")}` : ""}.`
}

function planBlock(
  projection: Projection,
  range: AskedRange & { span: IndexRange },
  { number, topic }: { number: number; topic: string },
  policy: PrunePolicy,
): PlannedBlock {
  const { span } = range
  const inside = projection.resolved.ranges.filter(({ first, last }) => first >= span.first && last <= span.last)
  const { summary, cited } = withCitations(projection, range, inside, policy.longestSummary)

  const confirmed = new Set(
    inside.filter(({ applied }) => applied.edit.cause === "summary").map(({ applied }) => applied.id),
  )
  const spares: CallTest = (call) =>
    policy.isProtected(call) || policy.kept.has(call.key) || projection.resolved.pins.has(call.key)
  const keeps = (entry: Entry) =>
    confirmed.has(entry.key) || policy.kept.has(entry.key) || (isStep(entry) && entry.calls.some(spares))

  const heading = `[b${number}] Pruned section, in your own summary: ${topic}\n`
  let hidden: readonly Entry[] = []
  const text = (entries: readonly Entry[]) => {
    hidden = entries
    return heading + summary
  }
  const edit = { ...rangeEdit(projection, span, "prune", text, keeps), block: number, topic, bodyAt: heading.length }
  const stubs = sentWithin(projection, span)
    .flatMap((entry) =>
      isStep(entry) && edit.keep.includes(entry.key) && !projection.resolved.pins.has(entry.key) ? entry.calls : [],
    )
    .filter((call) => !spares(call) && call.stub === undefined)
    .map((call) => stubEdit(call, "prune", blockStub(number)))
    .filter((stub) => stub.freed > 0)

  const size = totalTokens(hidden) + stubs.reduce((sum, stub) => sum + stub.freed, 0)
  const gain = size - totalTokens(hidden) + edit.freed
  const onlyBlocks = stubs.length === 0 && hidden.every((entry) => entry.kind === "note")
  if (size === 0)
    throw new BadPrune(
      `Everything in ${nameOf(range)} is protected, pinned, restored by the user, an instruction or part of the work in hand. Choose another range.`,
    )
  if (gain <= 0 || (onlyBlocks && gain < Math.max(LEAST_GAIN_FROM_BLOCKS, size / 2))) {
    throw new BadPrune(
      `${nameOf(range)} holds ~${formatTokens(size)} tokens that can go, and your summary would take ~${formatTokens(size - gain)}. Write a much shorter summary or choose a larger range.`,
    )
  }
  const gone = new Set(hidden.map((entry) => entry.key))
  const dropped = inside.flatMap(({ applied }) =>
    gone.has(applied.id) && applied.edit.block && !cited.has(applied.edit.block) ? [applied.edit.block] : [],
  )
  return { edit, span, stubs, dropped }
}

/** A block repeats words of what it stands for, so it goes with a turn that the user drops. */
const isDroppedBy = (outer: PlacedRange, block: PlacedRange): boolean =>
  outer !== block && outer.applied.edit.cause === "crop" && outer.first <= block.first && block.last <= outer.last

/** Puts each cited block's summary in place of its first `(bN)`. A block outside the range is still there to read. */
function withCitations(projection: Projection, range: AskedRange, inside: readonly PlacedRange[], longest: number) {
  const cited = new Set<number>()
  const summary = range.summary.replace(CITATION, (citation, digits: string) => {
    const number = Number(digits)
    const block = inside.find(({ applied }) => applied.edit.block === number)
    if (!block && !projection.edits.some(({ edit }) => edit.kind === "range" && edit.block === number)) {
      throw new BadPrune(`The summary cites ${citation}, and there is no such block. ${visibleIds(projection)}`)
    }
    if (!block || cited.has(number) || inside.some((outer) => isDroppedBy(outer, block))) return citation
    cited.add(number)
    return bodyOf(block.applied.edit)
  })
  if (summary.length > longest) {
    throw new BadPrune(
      `With its cited blocks the summary of ${nameOf(range)} passes ${longest} characters. Restate what still matters in place of citing.`,
    )
  }
  return { summary, cited }
}
