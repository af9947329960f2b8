// The list of a project's trees: its state and keys.

import {
  type CommandInfo,
  excerpt,
  isOpenBranch,
  memoized,
  type SessionOverview,
  type TreeOverview,
} from "../../core/index.ts"
import { MOTIONS } from "../keys/motions.ts"
import { edited, type SearchKey } from "../keys/search.ts"
import { patternsOf } from "../outline/search.ts"
import { clamp } from "../state.ts"

export interface TreeList {
  /** Absent while they are being read. */
  readonly trees: readonly TreeOverview[] | undefined
  readonly fault?: string
  /** The session that the user came from. */
  readonly current: string | undefined
  readonly commands: readonly CommandInfo[]
  readonly width: number
  readonly height: number
  readonly query: string
  readonly isTyping: boolean
  readonly index: number
  /** The index of the first row on show. */
  readonly top: number
}

/** Each leads to `session`. A label or a record is listed only where a search finds it. */
export type ListRow = { readonly session: string } & (
  | { readonly kind: "tree"; readonly of: TreeOverview }
  | { readonly kind: "branch"; readonly of: SessionOverview }
  | { readonly kind: "label" | "record"; readonly text: string }
)

export const HEADER_LINES = 3
const FOOTER_LINES = 2
const LONGEST_PREVIEW = 200

export const bodyHeight = ({ height }: TreeList): number => Math.max(1, height - HEADER_LINES - FOOTER_LINES)

export const rowsOf = ({ trees, query }: TreeList): readonly ListRow[] => (trees ? rowsFor(trees, query) : [])

const rowsFor = memoized((trees: readonly TreeOverview[], query: string) => {
  const patterns = patternsOf(query)
  return trees.flatMap((tree) => treeRows(tree, patterns))
})

function treeRows(tree: TreeOverview, patterns: readonly RegExp[]): ListRow[] {
  const [first, ...others] = tree.sessions
  const head: ListRow = { kind: "tree", of: tree, session: first?.id ?? tree.id }
  const branch = (of: SessionOverview): ListRow => ({ kind: "branch", of, session: of.id })
  if (patterns.length === 0) return [head, ...others.filter(isOpenBranch).map(branch)]

  const matches = (text: string) => patterns.every((pattern) => pattern.test(text))
  const preview = (record: string) => {
    const [title = "", ...lines] = record.replace(/^◆ /, "").split("\n")
    const found = lines.find((text) => patterns.some((pattern) => pattern.test(text)))
    return excerpt(found ? `${title} · ${found}` : title, LONGEST_PREVIEW)
  }
  const found: ListRow[] = [
    ...others.filter(({ name }) => matches(name)).map(branch),
    ...tree.labels.filter(({ text }) => matches(text)).map((label) => ({ kind: "label" as const, ...label })),
    ...tree.records
      .filter(({ text }) => matches(text))
      .map(({ session, text }) => ({ kind: "record" as const, session, text: preview(text) })),
  ]
  return found.length > 0 || matches(tree.name) ? [head, ...found] : []
}

export function movedTo(list: TreeList, place: number): TreeList {
  const { length } = rowsOf(list)
  const height = bodyHeight(list)
  const index = clamp(place, 0, length - 1)
  return { ...list, index, top: clamp(clamp(list.top, index - height + 1, index), 0, length - height) }
}

/** The cursor goes to the first thing found, which a tree's row is only if nothing under it is. */
export const withQuery = (list: TreeList, query: string): TreeList => {
  const searched = { ...list, query, top: 0 }
  const second = query.trim() ? rowsOf(searched)[1] : undefined
  return movedTo(searched, second && second.kind !== "tree" ? 1 : 0)
}

/** Running work changes the order, so the cursor keeps to its session. */
export function withTrees(list: TreeList, trees: readonly TreeOverview[]): TreeList {
  const before = rowsOf(list)[list.index]
  const next = { ...list, trees }
  if (!before) return withQuery(next, list.query)
  return movedTo(
    next,
    rowsOf(next).findIndex(({ session, kind }) => session === before.session && kind === before.kind),
  )
}

export function typedIn(list: TreeList, key: SearchKey): TreeList {
  if (key === "accept") return { ...list, isTyping: false }
  const query = edited(list.query, key)
  return withQuery({ ...list, isTyping: query !== undefined }, query ?? "")
}

/** For the commands of the tree's screen that mean something here, apart from going and leaving. */
export function pressedIn(list: TreeList, id: string): TreeList {
  if (id === "search") return withQuery({ ...list, isTyping: true }, "")
  return movedTo(list, list.index + (MOTIONS[id]?.(bodyHeight(list)) ?? 0))
}
