/** Replaces the base's lines from `start` up to `end`. */
export interface Hunk {
  readonly start: number
  readonly end: number
  readonly lines: readonly string[]
}

export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? []

/** Reads the headers of a diff without context, whose new side is `text`. */
export function hunksOf(diff: string, text: string): Hunk[] {
  const lines = linesOf(text)
  const range = (line = "", count = "1") => {
    const start = Number(line) - (count === "0" ? 0 : 1)
    return [start, start + Number(count)] as const
  }
  return [...diff.matchAll(/\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)].map((header) => {
    const [start, end] = range(header[1], header[2])
    return { start, end, lines: lines.slice(...range(header[3], header[4])) }
  })
}

export interface Combined {
  readonly text: string
  /** `covered`: some of our hunks were dropped, but all their lines were rewritten. `partial`: not all were. */
  readonly clash: "none" | "covered" | "partial"
}

/**
 * Applies two sets of hunks to one base. Unlike git, it accepts changes that only touch, as when two branches each
 * add a line at the end of a file. Where they share lines, theirs win.
 */
export function combine(base: string, ours: readonly Hunk[], theirs: readonly Hunk[]): Combined {
  const isSame = (a: Hunk, b: Hunk) => a.start === b.start && a.end === b.end && a.lines.join("") === b.lines.join("")
  const clashes = (a: Hunk, b: Hunk) => (a.start < b.end && b.start < a.end) || (a.start === b.start && a.end === b.end)
  const own = ours.filter((hunk) => !theirs.some((other) => isSame(hunk, other)))
  const dropped = own.filter((hunk) => theirs.some((other) => clashes(hunk, other)))
  const hunks = [...own.filter((hunk) => !dropped.includes(hunk)), ...theirs]
  hunks.sort((a, b) => a.start - b.start || a.end - b.end)

  const lines = linesOf(base)
  const result = hunks.flatMap((hunk, place) => [...lines.slice(hunks[place - 1]?.end ?? 0, hunk.start), ...hunk.lines])
  const all = [...result, ...lines.slice(hunks.at(-1)?.end ?? 0)]
  // What was a last line without a line break may now have lines after it.
  const text = all.map((line, place) => (line.endsWith("\n") || place === all.length - 1 ? line : `${line}\n`)).join("")
  const isCovered = (hunk: Hunk) => theirs.some((other) => other.start <= hunk.start && hunk.end <= other.end)
  return { text, clash: dropped.length === 0 ? "none" : dropped.every(isCovered) ? "covered" : "partial" }
}
