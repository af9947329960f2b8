// From the user's marks to the edits of a crop.

import { formatTokens, plural } from "../format.ts"
import { shortHash } from "../hash.ts"
import { type Edit, isStepCrop, type PartEdit, type RangeEdit } from "../journal/edit.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import type { Projection } from "../projection/projection.ts"
import type { IndexRange } from "../projection/window-index.ts"
import { callsOf, callTitle } from "../transcript/call.ts"
import { type Entry, isStep, startsTurn } from "../transcript/entry.ts"
import { entryKey, type Key } from "../transcript/key.ts"
import { type MessagePart, partText, partTitle, pasteOf, type Stretch } from "../transcript/parts.ts"
import { textTokens, totalTokens } from "../transcript/tokens.ts"
import { type CroppableResult, droppableTurn, isDroppableStep, isLocked } from "./crop.ts"
import { rangeEdit, stubEdit } from "./cuts.ts"
import { lastBlock } from "./prune.ts"

/**
 * What the user has chosen to crop: the key of a result, of a part of a message, of a step or of a turn's prompt.
 * The mark of a paste can add the offsets that the user chose, as in `1788300000000u0.text@120-9000`.
 */
export type CropMark = string

export const stretchMark = (paste: Key, { start, end }: Stretch): CropMark => `${paste}@${start}-${end}`

export const markedKey = (mark: CropMark): Key => mark.split("@", 1)[0] ?? ""

/** The part as the mark has it. */
export function markedPart(part: MessagePart, mark: CropMark): MessagePart {
  const [, start, end] = /@(\d+)-(\d+)$/.exec(mark) ?? []
  return start && part.kind === "paste" ? pasteOf(part.entry, { start: Number(start), end: Number(end) }) : part
}

/** Stale marks are left out, and so is one inside a marked step or turn. Steps in a row share one edit. */
export function cropEdits(
  projection: Projection,
  results: ReadonlyMap<Key, CroppableResult>,
  marks: readonly CropMark[],
): Edit[] {
  const { windowIndex } = projection
  const marked = new Map(marks.map((mark) => [markedKey(mark), mark]))
  const own = [...marked.keys()].filter((key) => key === entryKey(key))
  const indexOf = (key: Key) => windowIndex.indexOf(key) ?? -1
  const gone = new Uint8Array(projection.window.length)
  const turns = own.flatMap((key) => droppableTurn(projection, key) ?? [])
  for (const { first, last } of turns) gone.fill(1, first, last + 1)
  const steps = own.filter((key) => !gone[indexOf(key)] && isDroppableStep(projection, key)).map(indexOf)
  for (const index of steps) gone[index] = 1

  const singles = [...marked].flatMap(([key, mark]): Edit[] => {
    const result = results.get(key)
    if (!result || isLocked(result) || gone[indexOf(key)]) return []
    if (!result.call) return [croppedPart(markedPart(result.part, mark))]
    const hash = shortHash(result.call.output)
    return [{ ...stubEdit(result.call, "crop", stubFor(callTitle(result.call), result.tokens, hash)), hash }]
  })
  const runs = runsOf(steps).map((span) => droppedSteps(projection, span))
  return withBlockNumbers(projection, [...turns.map((span) => droppedTurn(projection, span)), ...runs, ...singles])
}

const stubFor = (title: string, tokens: number, hash: string) =>
  `[cropped: ${title}, ~${formatTokens(tokens)} tokens, sha8 ${hash}]`

function croppedPart(part: MessagePart): PartEdit {
  const text = stubFor(partTitle(part), part.tokens, shortHash(partText(part)))
  const of = part.kind === "attachment" ? part.place : part.stretch
  const rules = part.kind === "attachment" && part.file.kind === "text" ? (part.file.instructions ?? "") : ""
  const freed = part.tokens - textTokens(text + rules)
  return { kind: "part", cause: "crop", key: part.entry.key, of, text, hash: shortHash(part.entry.text), freed }
}

function runsOf(indexes: readonly number[]): IndexRange[] {
  const runs: { first: number; last: number }[] = []
  for (const index of indexes.toSorted((a, b) => a - b)) {
    const run = runs.at(-1)
    if (run?.last === index - 1) run.last = index
    else runs.push({ first: index, last: index })
  }
  return runs
}

function droppedSteps(projection: Projection, span: IndexRange): RangeEdit {
  const steps = projection.window.slice(span.first, span.last + 1)
  const hash = [steps[0], steps.at(-1)].map(stepHash).join("")
  const text = (hidden: readonly Entry[]) =>
    `[b0] [dropped: ${plural(steps.length, "step")}, ~${formatTokens(totalTokens(hidden))} tokens, sha8 ${hash.slice(0, 8)}]`
  return { ...rangeEdit(projection, span, "crop", text), hash }
}

/** Dropped steps take their results' ids with them, so each run gets the session's next block number, for `recall`. */
export function withBlockNumbers(projection: Projection, edits: readonly Edit[]): Edit[] {
  let block = lastBlock(projection)
  return edits.map((edit) =>
    isStepCrop(edit) ? { ...edit, block: ++block, text: edit.text.replace(/^\[b\d+\]/, `[b${block}]`) } : edit,
  )
}

/** Repeats nothing of the prompt: the user may have dropped it to make the model forget it. */
function droppedTurn(projection: Projection, span: IndexRange): Edit {
  const stored = (entry: Entry) => projection.windowIndex.entryOf(entry.key) ?? entry
  let hash = ""
  const edit = rangeEdit(projection, span, "crop", (hidden) => {
    hash = shortHash(wordsOf(hidden.map((entry) => (entry.kind === "user" ? stored(entry) : entry))))
    const steps = plural(hidden.filter(isStep).length, "step")
    return `[dropped turn: ${steps}, ~${formatTokens(totalTokens(hidden))} tokens, sha8 ${hash}]`
  })
  return { ...edit, hash }
}

const wordsOf = (entries: readonly Entry[]): string =>
  entries.map((entry) => ("text" in entry ? entry.text : "")).join("\n")

const stepHash = (step: Entry | undefined): string =>
  step?.kind === "step" ? shortHash([step.text, ...step.calls.map((call) => call.output)].join("\n")) : ""

/**
 * The user's crops, moved onto messages whose keys are not known. Each crop has the hash of what it
 * hides, so that a request keeps it out even when the host cannot say which message is which.
 */
export function cropsByContent(entries: readonly Entry[], edits: readonly SessionEdit[]): SessionEdit[] {
  const crops = edits.filter(({ active, edit }) => active && edit.kind !== "pin" && edit.cause === "crop")
  if (crops.length === 0) return []
  const byHash = Map.groupBy(crops, ({ edit }) => "hash" in edit && edit.hash)
  const moved = (text: string, kind: Edit["kind"], to: object): SessionEdit[] =>
    (byHash.get(shortHash(text)) ?? []).flatMap((applied) =>
      applied.edit.kind === kind ? { ...applied, edit: { ...applied.edit, ...to } } : [],
    )
  const stubs = callsOf(entries).flatMap(({ key, output }) => moved(output, "stub", { key }))
  const parts = entries.flatMap((entry) => (entry.kind === "user" ? moved(entry.text, "part", { key: entry.key }) : []))
  const starts = entries.flatMap((entry, index) => (startsTurn(entry) ? index : []))
  const turns = starts.flatMap((start, place) => {
    const turn = entries.slice(start, starts[place + 1]).filter((entry) => entry.kind !== "copy")
    return moved(wordsOf(turn), "range", { from: turn[0]?.key ?? "", to: turn.at(-1)?.key ?? "", keep: [] })
  })
  const hashes = entries.map(stepHash)
  const steps = crops.flatMap(({ edit, ...applied }): SessionEdit[] => {
    if (!isStepCrop(edit) || !edit.hash) return []
    // Steps can read alike, so it takes every run of the same length with the same two ends.
    const [opening, closing] = [edit.hash.slice(0, 8), edit.hash.slice(8)]
    const length = Number(/dropped: ([\d,]+)/.exec(edit.text)?.[1]?.replaceAll(",", "") ?? 1)
    return hashes.flatMap((hash, first) => {
      const run = hash === opening && hashes[first + length - 1] === closing ? entries.slice(first, first + length) : []
      const [from, to] = [run[0], run.at(-1)]
      return from && to && run.every(isStep) ? { ...applied, edit: { ...edit, from: from.key, to: to.key } } : []
    })
  })
  return [...stubs, ...parts, ...turns, ...steps]
}
