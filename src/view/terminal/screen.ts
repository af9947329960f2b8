import type { View } from "../state.ts"
import { footerLines } from "./footer.ts"
import { frameOf, MARGIN } from "./frame.ts"
import { headerLines } from "./header.ts"
import { laneLines } from "./lanes.ts"
import { clip, fit, gap, type Line, line, rule, span } from "./line.ts"
import { listLines } from "./lists.ts"
import { readerWindow } from "./reader.ts"
import { rowLines } from "./rows.ts"

const padded = (lines: readonly Line[], height: number): Line[] =>
  Array.from({ length: height }, (_, y) => lines[y] ?? [])

/** One line for each of the terminal's, and none wider than it. */
export function render(view: View): Line[] {
  const frame = frameOf(view)
  const { width, rows, reader } = frame
  const { lines: read, position } = readerWindow(view, reader)
  const list = () =>
    padded(view.pane.kind === "tree" ? rowLines(view, rows.width, rows.height) : listLines(view), rows.height)
  const bodies = {
    none: list,
    full: () => read,
    under: () => [...list(), [rule(width)], ...read],
    side: () => list().map((row, y) => line(fit(row, rows.width), span(" │ ", "border"), read[y])),
  }
  const footer = footerLines(view, width, position).slice(0, view.height)
  const above = [...headerLines(view, width), ...laneLines(view, frame), ...bodies[reader.place]()]
  return framed(above, footer, view, width)
}

/** Fills a terminal, with the footer at its foot and the cursor's bar in the margin. */
export function framed(
  above: readonly Line[],
  footer: readonly Line[],
  terminal: Pick<View, "width" | "height">,
  width: number,
): Line[] {
  return [...padded(above, terminal.height - footer.length), ...footer].map((text) =>
    clip(line(text[0]?.selected ? span("▐", "primary") : gap(MARGIN), clip(text, width)), terminal.width),
  )
}
