import { excerpt } from "../format.ts"
import { shortHash } from "../hash.ts"
import type { Edit, PartEdit, RangeEdit } from "../journal/edit.ts"
import type { Tree } from "../journal/tree.ts"
import type { Session } from "../session.ts"
import { callsOf } from "../transcript/call.ts"
import type { Attachment, Call, Entry, UserEntry } from "../transcript/entry.ts"
import { type Key, orderOf } from "../transcript/key.ts"
import { CROPPED, QuoteFilter, TELLING_LENGTH } from "./quote-filter.ts"

/**
 * What the user has cropped in any session of a tree, and so what no report or page may quote. Branches share their
 * past, so a message that one of them cropped is left out of all, and so are its lines wherever they come again.
 */
export class Cropped {
  private readonly keys = new Set<Key>()
  private readonly parts = new Map<Key, PartEdit["of"][]>()
  private readonly quotes = new QuoteFilter()
  /** Of results. They stand in for the text of a session that cannot be read. */
  private readonly hashes = new Set<string>()

  /** `transcripts` are by session, and are those that will be quoted. With none, nothing counts as cropped. */
  constructor(tree: Tree, transcripts: ReadonlyMap<string, readonly Entry[]>) {
    for (const owner of transcripts.size > 0 ? tree.sessions : []) {
      const crops = tree.journalOf(owner).edits.flatMap(({ edit, active }) => (active && isCrop(edit) ? edit : []))
      for (const edit of crops) {
        if (edit.kind === "part") this.parts.set(edit.key, [...(this.parts.get(edit.key) ?? []), edit.of])
        if (edit.kind === "stub") this.keys.add(edit.key)
        if (edit.kind === "stub" && edit.hash) this.hashes.add(edit.hash)
      }
      const ranges = crops.filter((edit) => edit.kind === "range")
      for (const [reader, entries] of ranges.length > 0 ? transcripts : [])
        for (const key of keysIn(ranges, entries, tree.sharedUntil(owner, reader))) this.keys.add(key)
    }
    const entries = this.keys.size + this.parts.size > 0 ? [...transcripts.values()].flat() : []
    for (const text of new Set(entries.flatMap((entry) => this.croppedIn(entry)))) this.quotes.add(text)
  }

  hasMessage({ key }: Entry): boolean {
    return this.keys.has(key)
  }

  hasAttachment({ key }: UserEntry, place: number): boolean {
    return this.parts.get(key)?.includes(place) ?? false
  }

  hasResult({ key, output, effect }: Call): boolean {
    if (this.keys.has(key)) return true
    // `recall` gives a cropped result back under a heading, and in pages.
    if (effect === "context") return this.without(output) !== output
    return this.hashes.size > 0 && output.length >= TELLING_LENGTH && this.hashes.has(shortHash(output))
  }

  /** A message's text, without the stretches that were cropped from it. Two branches' stretches may overlap. */
  wordsOf(entry: UserEntry): string {
    if (this.hasMessage(entry)) return CROPPED
    const stretches = (this.parts.get(entry.key) ?? []).filter((of) => typeof of !== "number")
    if (stretches.length === 0) return this.without(entry.text)
    const start = Math.min(...stretches.map(({ start }) => start))
    const end = Math.max(...stretches.map(({ end }) => (entry.text[end - 1] === "\n" ? end - 1 : end)))
    return this.without(entry.text.slice(0, start) + CROPPED + entry.text.slice(end))
  }

  /** A text or plain data, without the cropped lines that it quotes. Shorten a text after this, never before. */
  without<Value>(value: Value): Value {
    return this.quotes.isEmpty ? value : mapTexts(value, (text) => this.quotes.apply(text))
  }

  private croppedIn(entry: Entry): string[] {
    const isWhole = this.hasMessage(entry)
    if (entry.kind === "user") {
      const parts = isWhole ? [{ start: 0, end: entry.text.length }] : (this.parts.get(entry.key) ?? [])
      const words = parts.flatMap((of) => (typeof of === "number" ? [] : entry.text.slice(of.start, of.end)))
      return [...words, ...textsOf(entry.attachments.filter((_, place) => isWhole || this.hasAttachment(entry, place)))]
    }
    const calls = callsOf([entry]).filter(({ key }) => isWhole || this.keys.has(key))
    const texts = calls.flatMap(({ output, attachments }) => [output, ...textsOf(attachments)])
    if (!isWhole || entry.kind !== "step") return texts
    // A file's name is not its text.
    for (const { input, paths } of calls) mapTexts(input, (text) => paths.includes(text) || texts.push(text))
    return [...texts, entry.text, entry.reasoning]
  }
}

const textsOf = (files: readonly Attachment[]) => files.flatMap((file) => (file.kind === "text" ? file.text : []))

function mapTexts<Value>(value: Value, map: (text: string) => unknown): Value {
  if (typeof value === "string") return map(value) as Value
  if (typeof value !== "object" || value === null) return value
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, map)) as Value
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapTexts(item, map)])) as Value
}

/** For a report that quotes one session. */
export const croppedFor = ({ tree, id, transcript }: Session, includeCropped = false): Cropped =>
  new Cropped(tree, new Map(includeCropped ? [] : [[id, transcript]]))

/** What a turn is called. One that goes on after a fork or a compaction has no prompt. */
export function openingOf([first]: readonly Entry[], cropped: Cropped, length = 60): string | undefined {
  if (first?.kind !== "user") return undefined
  return excerpt(cropped.wordsOf(first), length)
}

const isCrop = (edit: Edit): boolean => "cause" in edit && edit.cause === "crop"

/** A transcript may hold only one end of a range, or neither. Then time tells, as far as the history is shared. */
function keysIn(ranges: readonly RangeEdit[], entries: readonly Entry[], sharedUntil: number): Key[] {
  const keys = entries.map(({ key }) => key)
  const places = new Map(keys.map((key, place) => [key, place]))
  const orders = keys.map(orderOf)
  return ranges.flatMap(({ from, to, keep }) => {
    const [first, last] = [places.get(from), places.get(to)]
    const [since, until] = [orderOf(from), Math.min(orderOf(to), sharedUntil)]
    const covered =
      first !== undefined && last !== undefined
        ? keys.slice(first, last + 1)
        : keys.filter((_, place) => since <= (orders[place] ?? 0) && (orders[place] ?? 0) <= until)
    return covered.filter((key) => !keep.includes(key))
  })
}
