import { formatTokens, pasteOf, plural, stretchOf } from "../../core/index.ts"
import { clamp, type StretchPane } from "../state.ts"
import { fit, type Line, line, muted, rightAligned, selected, span } from "./line.ts"

export function stretchSummary({ entry, starts, first, last }: StretchPane): string {
  const { tokens } = pasteOf(entry, stretchOf(entry.text, starts, first, last))
  return `lines ${first + 1}–${last + 1} of ${starts.length} · ~${formatTokens(tokens)} tokens`
}

/** The lines around each end of the stretch, so that what stays and what goes are both in sight. */
export function stretchLines(pane: StretchPane, width: number, height: number): Line[] {
  const { entry, starts, first, last, moving } = pane
  const half = Math.max(1, Math.floor((height - 1) / 2))
  const around = (place: number) => clamp(place - Math.floor(half / 2), 0, starts.length - half)
  const [upper, lower] = [around(first), around(last)]
  const drawn = (from: number, count: number) =>
    starts.slice(from, from + count).map((start, offset) => {
      const place = from + offset
      const isCut = first <= place && place <= last
      const text = line(
        rightAligned([muted(`${place + 1} `)], String(starts.length).length + 1),
        span(isCut ? "✂ " : "  ", "error"),
        span(entry.text.slice(start, starts[place + 1]).trimEnd(), isCut ? "muted" : "text"),
      )
      return place === pane[moving] ? selected(fit(text, width)) : fit(text, width)
    })
  const skipped = lower - upper - half
  if (skipped <= 1) return drawn(Math.min(upper, Math.max(0, starts.length - height)), height)
  return [...drawn(upper, half), [muted(`  ⋮ ${plural(skipped, "more line")}`)], ...drawn(lower, half)]
}
