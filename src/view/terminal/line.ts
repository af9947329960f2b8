import { cellsIn, headOf, printable } from "./cells.ts"

/** A colour of the host's theme. Only `text` and `muted` are sure to be readable, so the rest go on glyphs and bars. */
export type Role =
  "text" | "muted" | "border" | "primary" | "secondary" | "accent" | "info" | "success" | "warning" | "error"

export interface Span {
  readonly text: string
  readonly role: Role
  readonly style?: "bold" | "struck"
  readonly selected?: boolean
}

export type Line = readonly Span[]

/** Every span is made here, so nothing from outside reaches a screen uncleaned. */
export const span = (text: string, role: Role = "text", style?: Span["style"]): Span => ({
  text: printable(text),
  role,
  style,
})

export const muted = (text: string): Span => span(text, "muted")

export const bold = (text: string): Span => span(text, "text", "bold")

export const gap = (cells: number): Span => span(" ".repeat(Math.max(0, cells)))

export const rule = (cells: number): Span => span("─".repeat(Math.max(0, cells)), "border")

type Absent = false | undefined | null | 0 | ""

/** A line from parts, of which some may not apply. */
export const line = (...parts: readonly (Span | Line | Absent)[]): Line => parts.flatMap((part) => part || [])

export const widthOf = (spans: Line): number => spans.reduce((sum, { text }) => sum + cellsIn(text), 0)

/** Cut to `width` cells, with `…` where something is missing. */
export function clip(spans: Line, width: number): Line {
  if (widthOf(spans) <= width) return spans
  const kept: Span[] = []
  let left = width - 1
  for (const part of spans) {
    if (left < 0) break
    const cells = cellsIn(part.text)
    const isTold = left === 0 && kept.at(-1)?.text.endsWith("…")
    if (!isTold) kept.push(cells <= left ? part : { ...part, text: `${headOf(part.text, left)}…` })
    left -= cells
  }
  return kept
}

/** Exactly `width` cells. */
export function fit(spans: Line, width: number): Line {
  const clipped = clip(spans, width)
  return [...clipped, gap(width - widthOf(clipped))]
}

/** `left` gives way to `right`, which ends at the last cell. */
export function spread(left: Line, right: Line, width: number): Line {
  const tail = clip(right, width)
  const room = width - widthOf(tail)
  return [...fit(clip(left, tail.length > 0 ? room - 1 : room), room), ...tail]
}

export const rightAligned = (spans: Line, width: number): Line => spread([], spans, width)

/** A title, and a rule from it to the last cell. */
export function ruledTitle(title: string, width: number): Line {
  const heading = [bold(title), span(" ")]
  return line(heading, rule(width - widthOf(heading)))
}

/** Whole clauses, `between` cells apart, on as few lines as they fit. */
export function packed(clauses: readonly Line[], width: number, between: number): Line[] {
  const lines: Line[] = []
  for (const clause of clauses) {
    const longer = line(lines.at(-1), gap(between), clause)
    if (lines.length > 0 && widthOf(longer) <= width) lines[lines.length - 1] = longer
    else lines.push(clause)
  }
  return lines
}

/** The first of several forms of one thing that fits, or nothing. */
export const firstThatFits = (forms: readonly Line[], width: number): Line =>
  forms.find((form) => widthOf(form) <= width) ?? []

/** As many whole clauses as fit, from the left. */
export function clausesWithin(clauses: readonly Line[], width: number): Line {
  let used = 0
  return clauses.flatMap((clause) => {
    used += widthOf(clause)
    return used <= width ? clause : []
  })
}

export const selected = (spans: Line): Line => spans.map((part) => ({ ...part, selected: true }))

export const plainText = (spans: Line): string => spans.map(({ text }) => text).join("")
