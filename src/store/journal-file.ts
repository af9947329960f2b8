import { appendFileSync, closeSync, openSync, readSync, statSync } from "node:fs"
import { isUnknownLine, JOURNAL_FORMAT, type JournalLine, parseJson, parseLine } from "../core/index.ts"
import { OWNER_ONLY, readText } from "./disk.ts"

export interface JournalContents {
  readonly lines: readonly JournalLine[]
  readonly damaged: readonly number[]
  /** How many lines are of a kind that only a later release knows. */
  readonly unknown: number
  readonly newerFormat: boolean
}

export const EMPTY: JournalContents = { lines: [], damaged: [], unknown: 0, newerFormat: false }
const NEWLINE = 10
/** Bytes read again on each visit, to tell a file that grew from one that was rewritten. */
const OVERLAP = 64

/** One journal on disk, which any number of processes append to without a lock. */
export class JournalFile {
  private contents = EMPTY
  /** The same, up to the last newline. What follows may still be being written. */
  private settled = EMPTY
  private offset = 0
  private rows = 0
  private overlap: Uint8Array = new Uint8Array()
  private seen = ""

  constructor(readonly path: string) {}

  /** The same object until the file changes. Only new bytes are read. */
  read(): JournalContents {
    const stat = statSync(this.path, { throwIfNoEntry: false })
    const state = stat ? `${stat.ino} ${stat.size} ${stat.mtimeMs}` : ""
    if (state === this.seen) return this.contents

    let bytes = stat ? this.bytesFrom(this.offset - this.overlap.length, stat.size) : Buffer.alloc(0)
    if (bytes.length > this.overlap.length && bytes.subarray(0, this.overlap.length).equals(this.overlap)) {
      bytes = bytes.subarray(this.overlap.length)
    } else {
      this.forget()
      if (stat) bytes = this.bytesFrom(0, stat.size)
    }
    const end = bytes.lastIndexOf(NEWLINE) + 1
    const rows = new TextDecoder().decode(bytes).split("\n")
    const unfinished = rows.splice(-1)
    this.settled = withRows(this.settled, rows, this.rows)
    this.rows += rows.length
    this.offset += end
    this.overlap = Uint8Array.from(Buffer.concat([this.overlap, bytes.subarray(0, end)]).subarray(-OVERLAP))
    this.contents = withRows(this.settled, unfinished, this.rows)
    this.seen = state
    return this.contents
  }

  /** One write, with a newline on both sides, so that a torn line cannot take the next one with it. */
  append(line: JournalLine): void {
    appendFileSync(this.path, `\n${JSON.stringify(line)}\n`, OWNER_ONLY)
  }

  private forget(): void {
    this.settled = EMPTY
    this.offset = 0
    this.rows = 0
    this.overlap = new Uint8Array()
  }

  private bytesFrom(start: number, size: number): Buffer {
    const bytes = Buffer.allocUnsafe(Math.max(0, size - start))
    const file = openSync(this.path, "r")
    try {
      return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, start))
    } finally {
      closeSync(file)
    }
  }
}

/** Quotes inside a text are escaped, so this can match only a line's own type. */
const ABOUT_THE_TREE = /"type": ?"(?:branch|trunk|decision|label|action|session|race|worktree)\./

/** A journal without its crops, prunes and trims, which are most of it and slow to check. */
export function skimJournal(path: string): JournalLine[] {
  const rows = readText(path).split("\n")
  return rows.flatMap((row) => (ABOUT_THE_TREE.test(row) && parseLine(parseJson(row))) || [])
}

function withRows(before: JournalContents, rows: readonly string[], rowsBefore: number): JournalContents {
  if (rows.every((row) => row.trim() === "")) return before
  const lines = [...before.lines]
  const damaged = [...before.damaged]
  let { unknown, newerFormat } = before
  rows.forEach((row, place) => {
    if (row.trim() === "") return
    const value = parseJson(row)
    const line = parseLine(value)
    if (line) lines.push(line)
    else if (isNewer(value)) newerFormat = true
    else if (isUnknownLine(value)) unknown++
    else damaged.push(rowsBefore + place + 1)
  })
  return { lines, damaged, unknown, newerFormat }
}

const isNewer = (value: unknown): boolean =>
  typeof value === "object" && value !== null && "v" in value && typeof value.v === "number" && value.v > JOURNAL_FORMAT
