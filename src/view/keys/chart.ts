import type { Column } from "../outline/chart.ts"
import { type Handlers, saying, type View } from "../state.ts"
import { chartColumns, cursorColumn } from "../terminal/chart.ts"
import { frameOf } from "../terminal/frame.ts"
import { revealOwn } from "./reveal.ts"

/** Goes to the step that answered a column's request. */
export const toColumn = (view: View, column: Column | undefined): View =>
  column ? revealOwn(view, column.peak.key) : view

const byColumn = (step: 1 | -1) => (view: View) => {
  const frame = frameOf(view)
  if (frame.lanes !== "chart") return saying(view, "That moves in the context chart, which is not on show.")
  const columns = chartColumns(view, frame)
  const peak = (cursorColumn(view, frame) ?? columns.at(-1))?.peak
  const isCursor = (column: Column) => column.peak === peak
  return toColumn(view, columns[(step > 0 ? columns.findLastIndex(isCursor) : columns.findIndex(isCursor)) + step])
}

export const CHART: Handlers = { next_column: byColumn(1), previous_column: byColumn(-1) }
