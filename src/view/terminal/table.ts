import type { Table } from "../../core/index.ts"
import { clamp } from "../state.ts"
import { cellsIn, wrap } from "./cells.ts"
import { bold, fit, gap, type Line, line, muted, packed, rule, selected, span, spread } from "./line.ts"

const NARROWEST = 15
const GUTTER = 1

export interface TableLook {
  readonly column: number
  /** One for each key, as in `d diff`. */
  readonly hints: readonly string[]
  readonly note: string
}

/** Columns side by side, as many as fit around the chosen one. The rows that are longest give way first. */
export function layTable({ title, columns, rows }: Table, look: TableLook, width: number, height: number): Line[] {
  const labels = Math.max(...rows.map(({ label }) => cellsIn(label)))
  const count = clamp(Math.floor((width - labels) / (NARROWEST + GUTTER)), 1, columns.length)
  const first = clamp(look.column - count + 1, 0, columns.length - count)
  const each = Math.floor((width - labels) / count) - GUTTER
  const inView = <Item>(items: readonly Item[]) => items.slice(first, first + count)
  const across = (label: string, cells: readonly Line[]) =>
    line(fit([muted(label)], labels), ...cells.map((cell) => line(gap(GUTTER), cell)))

  const place = count < columns.length ? `${look.column + 1} of ${columns.length} · ` : ""
  const names = inView(columns).map((name, at) =>
    first + at === look.column ? selected(fit([span("›", "primary"), bold(name)], each)) : fit([bold(name)], each),
  )
  const top = [spread([bold(title)], [muted(`${place}esc`)], width), [], across("", names), [rule(width)]]
  const notes = look.note ? wrap(look.note, width).map((part) => [span(part, "warning")]) : []
  const hints = look.hints.map((hint) => [muted(hint)])
  const bottom = [[rule(width)], ...notes, ...packed(hints, width, 2).map((text) => fit(text, width))]

  const wrapped = rows.map(({ cells }) => inView(cells).map((cell) => cell.flatMap((text) => wrap(text, each - 1))))
  const heights = wrapped.map((cells) => Math.max(1, ...cells.map(({ length }) => length)))
  const room = Math.max(rows.length, height - top.length - bottom.length)
  const tallest = Array.from({ length: room }, (_, less) => room - less).find(
    (most) => heights.reduce((sum, lines) => sum + Math.min(lines, most), 0) <= room,
  )
  const body = rows.flatMap(({ label }, row) => {
    const lines = Math.min(heights[row] ?? 1, tallest ?? 1)
    const textAt = (cell: string[], at: number) =>
      (cell[at] ?? "") + (at === lines - 1 && cell.length > lines ? "…" : "")
    return Array.from({ length: lines }, (_, at) =>
      across(at === 0 ? label : "", wrapped[row]?.map((cell) => fit([span(textAt(cell, at))], each)) ?? []),
    )
  })
  return [...top, ...body, ...bottom]
}
