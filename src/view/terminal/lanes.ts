import { countBelow, type Entry, formatDuration, hasUsage, memoized, promptTokens } from "../../core/index.ts"
import { focusOn, stripIn } from "../layout.ts"
import { foldedTurn, isHistory } from "../outline/row.ts"
import { LANES, type Lane, type Mark, type Strip } from "../outline/strip.ts"
import { itemAt, type View } from "../state.ts"
import { chartLines } from "./chart.ts"
import { type Frame, LANE_LABEL, LANE_LEGEND, stripWidth } from "./frame.ts"
import { keyHint } from "./key-hints.ts"
import { fit, type Line, line, muted, rightAligned, rule, type Span, span } from "./line.ts"

const BLANK = span(" ")
const label = (text: string) => fit([muted(text)], LANE_LABEL)

/** The lanes, and the rule under them. */
export function laneLines(view: View, frame: Frame): Line[] {
  if (frame.lanes === "chart") return chartLines(view, frame)
  const strip = frame.lanes === "pills" ? stripIn(view) : undefined
  if (!strip) return [...(frame.lanes === "sparkline" ? [sparkline(view, frame.width)] : []), [rule(frame.width)]]
  const width = stripWidth(frame)
  const start = view.lanes.start ?? 0
  const from = Math.max(0, countBelow(strip.marks, start, (mark) => mark.x) - 1)
  const shown = strip.marks.slice(
    from,
    countBelow(strip.marks, start + width, (mark) => mark.x),
  )
  const focus = focusOn(strip, view)
  const item = itemAt(view)
  const isSpan = item?.open === false && foldedTurn(item) !== undefined

  const legends = legendOf(view, strip)
  const lanes = LANES.map((lane, place) => {
    const cells: Span[] = Array(width).fill(BLANK)
    for (const mark of shown) {
      const isFocus = focus !== undefined && focus.start <= mark.x && mark.x < focus.end
      for (let x = Math.max(mark.x, start); x < Math.min(mark.x + mark.width, start + width); x++) {
        cells[x - start] = cellOf(mark, lane, x - mark.x, isFocus && !isSpan)
      }
    }
    const lit = cells.map((cell, x) =>
      focus && focus.start <= start + x && start + x < focus.end ? { ...cell, selected: true } : cell,
    )
    return line(label(lane), lit, rightAligned(legends[place] ?? [], LANE_LEGEND))
  })
  return [...lanes, strip.length > width ? overview(strip, start, width, from) : [rule(frame.width)]]
}

function cellOf(mark: Mark, lane: Lane, offset: number, isCursor: boolean): Span {
  if (mark.kind === "rule") return mark.modelSwitch && lane === "Model" ? span("┃") : span("│", "border")
  if (mark.kind === "idle") return lane === "Model" ? muted(mark.text.charAt(offset)) : BLANK
  if (mark.lane !== lane) return BLANK
  return isCursor ? span("█") : span("▆", mark.role)
}

function legendOf({ lanes, commands }: View, { cellMs }: Strip): Line[] {
  return lanes.scale === "duration"
    ? [[span("Duration")], [muted(`▆ = ${formatDuration(cellMs)}`)], keyHint(commands, "lanes_turns", "turns")]
    : [[span("Turns")], keyHint(commands, "lanes_context", "context"), keyHint(commands, "lanes_duration", "duration")]
}

/** The whole timeline on one line: the window's place in it, a tick for each failure, and how much is off to the left. */
function overview({ length, errors }: Strip, start: number, width: number, before: number): Line {
  const at = (cell: number) => (cell * length) / width
  const track = Array.from({ length: width }, (_, cell) => {
    if (countBelow(errors, at(cell + 1)) > countBelow(errors, at(cell))) return span("╹", "error")
    return at(cell + 1) > start && at(cell) < start + width ? muted("━") : rule(1)
  })
  return line(label(before > 0 ? `◂${Math.min(before, 9999)}` : "─────"), track, rule(LANE_LEGEND))
}

const HEIGHTS = "▁▂▃▄▅▆▇█"

/** The size of the prompt over the session, in at most `width` samples. */
const samplesOf = memoized((entries: readonly Entry[], width: number) => {
  const steps = entries.filter(hasUsage)
  const count = Math.min(width, steps.length)
  const samples = Array.from(
    { length: count },
    (_, cell) => steps[Math.ceil(((cell + 1) * steps.length) / count) - 1] ?? [],
  ).flat()
  const most = Math.max(1, ...samples.map(({ usage }) => promptTokens(usage)))
  return samples.map(({ usage, created }) => ({
    created,
    glyph: HEIGHTS.charAt(Math.round((promptTokens(usage) / most) * (HEIGHTS.length - 1))),
  }))
})

function sparkline(view: View, width: number): Line {
  const samples = samplesOf(view.session.transcript, Math.max(0, width - LANE_LABEL))
  const item = itemAt(view)
  const time = item?.scope.side === "path" && isHistory(item.row) ? item.row.entry.created : undefined
  const cursor = time === undefined ? -1 : countBelow(samples, time, ({ created }) => created)
  return line(label("Input"), ...samples.map(({ glyph }, cell) => span(glyph, cell === cursor ? "text" : "success")))
}
