import { formatTokens, timelineOf } from "../../core/index.ts"
import { type Column, columnAt, columnsOf } from "../outline/chart.ts"
import { itemAt, type View } from "../state.ts"
import { CHART_LEGEND, chartWidth, type Frame, LANE_LABEL } from "./frame.ts"
import { fit, gap, type Line, line, muted, rightAligned, rule, type Span, span } from "./line.ts"

const EIGHTHS = " ▁▂▃▄▅▆▇█"
/** A limit that is further above the largest request is named, and not drawn to scale. */
const FURTHEST = 3

export const chartColumns = (view: View, frame: Frame) => columnsOf(view.session, chartWidth(frame))

/** The column of the request that the cursor's row was made by or, for a prompt or an edit, first went into. */
export function cursorColumn(view: View, frame: Frame): Column | undefined {
  const item = itemAt(view)
  if (item?.scope.side !== "path") return undefined
  const { row } = item
  return columnAt(chartColumns(view, frame), "entry" in row ? row.entry.created : Math.floor(row.order) + 1)
}

/** The size of each request, and under it a rule with the cuts and compactions. */
export function chartLines(view: View, frame: Frame): Line[] {
  const { session } = view
  const { budget, compactsAt } = session.gauge
  const height = frame.laneHeight
  const width = chartWidth(frame)
  const columns = chartColumns(view, frame)
  const peak = columns.reduce((most, column) => Math.max(most, column.peak.tokens), 1)
  const top = Math.max(peak, ...[budget ?? 0, compactsAt ?? 0].filter((limit) => limit <= peak * FURTHEST))
  const levelOf = (tokens: number) => Math.ceil((tokens / top) * height) - 1
  const limits = [
    { name: "compacts", tokens: compactsAt, glyph: span("╌", "error") },
    { name: "budget", tokens: budget, glyph: span("┄", "warning") },
  ].flatMap(({ tokens, ...limit }) => (tokens === undefined ? [] : { ...limit, tokens }))
  // Two limits on one line would hide each other, so the lower gives way.
  let free = height - 1
  const placed = limits.map((limit) => {
    const level = Math.max(0, Math.min(free, levelOf(limit.tokens)))
    free = level - 1
    return { ...limit, level, isDrawn: limit.tokens <= top }
  })
  const cursor = cursorColumn(view, frame)?.peak

  const bars = Array.from({ length: height }, (_, y) => {
    const level = height - 1 - y
    const limit = placed.find((candidate) => candidate.level === level)
    const cells = Array.from({ length: width }, (_, x): Span => {
      const point = columns[x]?.peak
      const filled = point ? Math.max(1, Math.round((point.tokens / top) * height * 8)) - level * 8 : 0
      const role = point === cursor ? "text" : point && point.tokens >= (budget ?? top + 1) ? "warning" : "success"
      const empty = limit?.isDrawn ? limit.glyph : gap(1)
      const cell = filled > 0 ? span(EIGHTHS.charAt(Math.min(8, filled)), role) : empty
      return point && point === cursor ? { ...cell, selected: true } : cell
    })
    const legend = limit && muted(` ${limit.name} ${formatTokens(limit.tokens)}${limit.isDrawn ? "" : " ↑"}`)
    const axis = y === 0 && columns.length > 0 ? formatTokens(top) : level === 0 ? "0" : ""
    return line(rightAligned([muted(`${axis} `)], LANE_LABEL), cells, fit(line(legend), CHART_LEGEND))
  })

  const { pendingCut } = timelineOf(session)
  const marks = Array.from({ length: width + 1 }, (_, x) => {
    const column = columns[x]
    if (column?.isCompacted) return span("≡", "info")
    if (column?.isCut || (x === columns.length && pendingCut > 0)) return span("✂", "info")
    return column && column.peak === cursor ? span("▲") : rule(1)
  })
  return [...bars, line(rule(LANE_LABEL), marks, rule(CHART_LEGEND - 1))]
}
