export const CROPPED = "[cropped]"

/** Shorter words, such as `exit code 1`, are in a sentence by chance. */
export const TELLING_LENGTH = 16
/** The same for a line that stands alone, such as `} else {`. */
const TELLING_LINE = 9

/** The sign of a diff's line, and the number that a read puts before a line. */
const MARGIN = /^[-+]?\s*(?:\d+[:|\t])?\s*/
const WORD_START = /(?<!\w)\S/g

const bare = (line: string) => line.replace(MARGIN, "").trimEnd()

/** Takes the lines of some texts out of any other, in time that does not grow with their number. */
export class QuoteFilter {
  private readonly lines = new Set<string>()
  /** The lengths of the longer lines, by how they start. */
  private readonly lengths = new Map<string, Set<number>>()

  get isEmpty(): boolean {
    return this.lines.size === 0
  }

  add(text: string): void {
    for (const line of text.split("\n").map(bare)) {
      if (line.length >= TELLING_LINE) this.lines.add(line)
      if (line.length < TELLING_LENGTH) continue
      const start = line.slice(0, TELLING_LENGTH)
      this.lengths.set(start, (this.lengths.get(start) ?? new Set<number>()).add(line.length))
    }
  }

  /** Quoted lines in a row leave one mark. */
  apply(text: string): string {
    const lines = text.split("\n").map((line) => this.inLine(line))
    return lines.filter((line, place) => !/^[-+]?\[cropped]$/.test(line) || line !== lines[place - 1]).join("\n")
  }

  private inLine(line: string): string {
    if (this.lines.has(bare(line))) return (/^[-+]/.exec(line)?.[0] ?? "") + CROPPED
    let [kept, done] = ["", 0]
    for (const { index } of line.matchAll(WORD_START)) {
      const lengths = index >= done && this.lengths.get(line.slice(index, index + TELLING_LENGTH))
      if (!lengths) continue
      const longest = Math.max(0, ...lengths.values().filter((n) => this.lines.has(line.slice(index, index + n))))
      if (longest > 0) [kept, done] = [kept + line.slice(done, index) + CROPPED, index + longest]
    }
    return kept + line.slice(done)
  }
}
