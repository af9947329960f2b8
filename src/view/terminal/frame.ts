import type { View } from "../state.ts"

/** Where everything goes. It depends on the terminal and the open panes, never on the rows. */
export interface Frame {
  /** Cells between the margins. */
  readonly width: number
  readonly lanes: "pills" | "sparkline" | "chart" | "none"
  readonly laneHeight: number
  /** The line on which the body starts. */
  readonly top: number
  /** The outline's part of the body. */
  readonly rows: { readonly width: number; readonly height: number }
  /** The inspector's or the help's. */
  readonly reader: {
    readonly place: "side" | "full" | "under" | "none"
    readonly width: number
    readonly height: number
  }
}

export const MARGIN = 1
export const LANE_LABEL = 6
export const LANE_LEGEND = 13
export const CHART_LEGEND = 16

const TALLEST_CHART = 8
const SIDE_FROM = 110
const PILLS_FROM = 80
const LANES_FROM_HEIGHT = 18
/** The two lines of the header and the rule under them. */
const HEAD = 3
/** The status line and the keys. */
const FOOT = 2

export function frameOf(view: Pick<View, "width" | "height" | "lanes" | "reader" | "pane">): Frame {
  const { kind } = view.reader
  const width = Math.max(0, view.width - 2 * MARGIN)
  const inTree = view.pane.kind === "tree"
  const inspects = inTree && (kind === "inspector" || kind === "full")
  const isFull = kind === "diff" || (inspects && (kind === "full" || view.width < SIDE_FROM))
  const hasLanes = inTree && !isFull && view.lanes.scale !== "off" && view.height >= LANES_FROM_HEIGHT
  const fitting = view.width < PILLS_FROM ? "sparkline" : "pills"
  const lanes = hasLanes ? (view.lanes.scale === "context" ? "chart" : fitting) : "none"
  const laneHeight = { none: 0, sparkline: 1, pills: 3, chart: Math.min(TALLEST_CHART, Math.floor(view.height / 4)) }[
    lanes
  ]
  const top = HEAD + laneHeight
  const body = Math.max(1, view.height - top - FOOT)
  const frame = { width, lanes, laneHeight, top, rows: { width, height: body } } as const

  if (kind === "help") {
    const height = Math.max(0, Math.min(Math.ceil(body * 0.7), body - 2))
    return {
      ...frame,
      rows: { width, height: Math.max(1, body - height - 1) },
      reader: { place: "under", width, height },
    }
  }
  if (isFull) return { ...frame, reader: { place: "full", width, height: body } }
  if (!inspects) return { ...frame, reader: { place: "none", width: 0, height: 0 } }
  const side = Math.floor(width * 0.4)
  return {
    ...frame,
    rows: { width: width - side - 3, height: body },
    reader: { place: "side", width: side, height: body },
  }
}

export const stripWidth = ({ width }: Frame): number => Math.max(1, width - LANE_LABEL - LANE_LEGEND)

export const chartWidth = ({ width }: Frame): number => Math.max(1, width - LANE_LABEL - CHART_LEGEND)
