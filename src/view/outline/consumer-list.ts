import { consumersBy, type Grouping, itemsIn, memoized, type Source, type TreeSnapshot } from "../../core/index.ts"
import { sessionIn } from "./sessions.ts"

/** A line of the consumers. */
export interface ListedSource {
  readonly source: Source
  /** Names it among the groups that are open. */
  readonly path: string
  readonly depth: number
  /** The line that this one is a part of. */
  readonly group?: ListedSource
  /** One of the largest items, which follow the sources. */
  readonly isLargest?: boolean
}

const LARGEST = 5

export const sourcesListed = memoized(
  (snapshot: TreeSnapshot, by: Grouping, opened: ReadonlySet<string>): readonly ListedSource[] => {
    const lines: ListedSource[] = []
    const list = (sources: readonly Source[], group?: ListedSource) => {
      for (const source of sources) {
        const path = source.parts ? `${group?.path ?? by}\n${source.name}` : ""
        const listed = { source, path, group, depth: group ? group.depth + 1 : 0 }
        lines.push(listed)
        if (source.parts && opened.has(path)) list(source.parts, listed)
      }
    }
    list(consumersBy(sessionIn(snapshot), by, snapshot.prompt))
    const largest = by === "source" ? itemsIn(sessionIn(snapshot)).slice(0, LARGEST) : []
    return [...lines, ...largest.map((source) => ({ source, path: "", depth: 0, isLargest: true }))]
  },
)
