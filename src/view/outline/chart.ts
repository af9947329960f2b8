import { countBelow, memoized, type Session, type TimelinePoint, timelineOf } from "../../core/index.ts"

/** One cell's width of the context chart: one request or, in a long session, the largest of several. */
export interface Column {
  readonly peak: TimelinePoint
  /** The time of its last request. */
  readonly until: number
  readonly isCut: boolean
  readonly isCompacted: boolean
}

/** In a short session a request is up to this many cells wide. */
const WIDEST = 3

export const columnsOf = memoized((session: Session, width: number): readonly Column[] => {
  const { points } = timelineOf(session)
  const count = Math.min(width, points.length)
  const cells = Math.min(WIDEST, Math.floor(width / Math.max(1, count)))
  const edge = (column: number) => Math.floor((column * points.length) / count)
  return Array.from({ length: count }).flatMap((_, column) => {
    const own = points.slice(edge(column), edge(column + 1))
    const peak = own.reduce((most, point) => (point.tokens > most.tokens ? point : most))
    return Array.from({ length: cells }, (_, cell) => ({
      peak,
      until: own.at(-1)?.created ?? 0,
      isCut: cell === 0 && own.some(({ cut }) => cut > 0),
      isCompacted: cell === 0 && own.some(({ isCompacted }) => isCompacted),
    }))
  })
})

/** The column of the first request at or after this time, or else the last. */
export const columnAt = (columns: readonly Column[], time: number): Column | undefined =>
  columns[countBelow(columns, time, ({ until }) => until)] ?? columns.at(-1)
