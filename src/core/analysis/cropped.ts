import { excerpt } from "../format.ts"
import type { Edit, RangeEdit } from "../journal/edit.ts"
import type { Tree } from "../journal/tree.ts"
import { sha8 } from "../policy/crop.ts"
import type { Session } from "../session.ts"
import { callsOf } from "../transcript/call.ts"
import type { Call, Entry } from "../transcript/entry.ts"
import { type Key, orderOf } from "../transcript/key.ts"

/** A shorter text, such as `ok`, is the same as a cropped one by chance. */
const TELLING_LENGTH = 16

/**
 * What the user has cropped in any session of a tree, and so what no report or page may quote. Branches share their
 * past, so a message that one of them cropped is left out of all, and so is the same text wherever it comes again.
 */
export class Cropped {
  private readonly keys = new Set<Key>()
  private readonly texts = new Set<string>()
  /** Of results. They stand in for the text of a session that cannot be read. */
  private readonly hashes = new Set<string>()
  private lines: ReadonlySet<string> | undefined

  /** `transcripts` are by session, and are those that will be quoted. With none, nothing counts as cropped. */
  constructor(tree: Tree, transcripts: ReadonlyMap<string, readonly Entry[]>) {
    for (const owner of transcripts.size > 0 ? [tree.id, ...tree.branches.keys()] : []) {
      const crops = tree.journalOf(owner).edits.flatMap(({ edit, active }) => (active && isCrop(edit) ? edit : []))
      for (const edit of crops) {
        if ("key" in edit) this.keys.add(edit.key)
        if (edit.kind === "stub" && edit.hash) this.hashes.add(edit.hash)
      }
      const ranges = crops.filter((edit) => edit.kind === "range")
      for (const [reader, entries] of ranges.length > 0 ? transcripts : [])
        for (const key of keysIn(ranges, entries, tree.sharedUntil(owner, reader))) this.keys.add(key)
    }
    for (const entries of this.keys.size > 0 ? transcripts.values() : []) {
      for (const entry of entries) {
        const isWhole = this.keys.has(entry.key)
        if (isWhole && "text" in entry) this.remember(entry.text)
        for (const call of callsOf([entry])) if (isWhole || this.keys.has(call.key)) this.remember(call.output)
      }
    }
  }

  hasMessage(entry: Entry): boolean {
    return this.keys.has(entry.key) || (entry.kind === "user" && this.hasText(entry.text))
  }

  hasText(text: string): boolean {
    return this.texts.has(text)
  }

  hasResult({ key, output, effect }: Call): boolean {
    if (this.keys.has(key) || this.texts.has(output)) return true
    // `recall` gives a cropped result back under a heading, and in pages.
    if (effect === "context") return this.hasLineOf(output)
    return this.hashes.size > 0 && output.length >= TELLING_LENGTH && this.hashes.has(sha8(output))
  }

  private hasLineOf(text: string): boolean {
    this.lines ??= new Set([...this.texts].flatMap((cropped) => cropped.split("\n")))
    const { lines } = this
    return text.split("\n").some((line) => line.length >= TELLING_LENGTH && lines.has(line))
  }

  private remember(text: string): void {
    if (text.length >= TELLING_LENGTH) this.texts.add(text)
  }
}

/** For a report that quotes one session. */
export const croppedFor = ({ tree, id, transcript }: Session, includeCropped = false): Cropped =>
  new Cropped(tree, new Map(includeCropped ? [] : [[id, transcript]]))

/** What a turn is called. One that goes on after a fork or a compaction has no prompt. */
export function openingOf([first]: readonly Entry[], cropped: Cropped, length = 60): string | undefined {
  if (first?.kind !== "user") return undefined
  return cropped.hasMessage(first) ? "[cropped]" : excerpt(first.text, length)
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
