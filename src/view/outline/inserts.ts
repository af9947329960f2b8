import {
  type Edit,
  HALF_A_PLACE,
  isByRule,
  memoized,
  orderOf,
  type SessionEdit,
  type TreeSnapshot,
} from "../../core/index.ts"
import type { BranchNode } from "./branch-nodes.ts"
import type { BranchRow, EditRow } from "./row.ts"

/** What goes between a session's messages. */
export type Insert = EditRow | BranchRow

export const branchRow = (node: BranchNode): BranchRow => ({
  kind: "branch",
  id: node.session,
  order: orderOf(node.from),
  node,
})

const rowsIn = ({ tree }: TreeSnapshot, session: string) => editRowsOf(tree.journalOf(session).edits)

const isMadeIn = ({ session }: BranchNode, { applied }: EditRow) => applied.line.data.sessionID === session

/** The current session's edits, each under the branch of its path, given from the root down, where it is drawn. */
export function editsAlong(
  snapshot: TreeSnapshot,
  path: readonly BranchNode[],
): ReadonlyMap<BranchNode | undefined, readonly EditRow[]> {
  const starts = path.map((node) => ({ node, start: orderOf(node.from) }))
  return Map.groupBy(rowsIn(snapshot, snapshot.current), (row) => {
    // A note on an anchor belongs to the session that added it, not to the one that holds the anchor.
    const home = starts.findLast(({ node, start }) => start < row.order || (start === row.order && isMadeIn(node, row)))
    return home?.node ?? path[0]
  })
}

/** A branch's own edits from where the path leaves it for `next` or, off the path, from its start. */
export function editsBeyond(snapshot: TreeSnapshot, node: BranchNode, next: BranchNode | undefined): EditRow[] {
  const turning = orderOf((next ?? node).from)
  const isInherited = ({ applied }: EditRow) => next && snapshot.tree.journalOf(snapshot.current).line(applied.line.id)
  return rowsIn(snapshot, node.session).filter(
    (row) => row.order > turning || (row.order === turning && isMadeIn(node, row) && !isInherited(row)),
  )
}

const timeOf = (row: Insert) =>
  row.kind === "edit" ? row.applied.line.ts : (row.node.branch?.opened.data.forkedAt ?? 0)

/** By the message that they follow. Where edits and branches follow the same one, the older comes first. */
export const inOrder = (inserts: readonly Insert[]): Insert[] =>
  inserts.toSorted((a, b) => a.order - b.order || (a.kind === b.kind ? 0 : timeOf(a) - timeOf(b)))

/** A summary that stands for messages. Its row hides theirs until it is opened. */
export const isBlock = (edit: Edit): boolean =>
  edit.kind === "range" && (edit.cause === "prune" || edit.cause === "summary")

/** The edits that have a row of their own, in order. A crop or a pin has none: it marks the row that it is on. */
export const editRowsOf = memoized((edits: readonly SessionEdit[]): readonly EditRow[] => {
  const rows: EditRow[] = []
  const add = (order: number, applied: SessionEdit, all = [applied], id = applied.id) =>
    rows.push({ kind: "edit", id, order, applied, edits: all })

  for (const applied of edits) {
    const { edit } = applied
    if (edit.kind === "note") add(orderOf(edit.after), applied)
    if (edit.kind === "range" && isBlock(edit)) add(orderOf(edit.from) - HALF_A_PLACE, applied)
  }
  const byRule = edits.filter(({ edit }) => isByRule(edit))
  // A batch keeps its id, and so stays open, while its edits are restored one by one.
  for (const [line, batch] of Map.groupBy(byRule, (applied) => applied.line)) {
    const active = batch.filter((applied) => applied.active)
    const shown = active.length > 0 ? active : batch
    if (shown[0]) add(orderOf(line.data.tip), shown[0], shown, batch[0]?.id)
  }
  // Of blocks that start together, the newer has taken in the older.
  const tieBreak = ({ applied }: EditRow) => (applied.edit.kind === "range" ? -applied.line.ts : applied.line.ts)
  return rows.sort((a, b) => a.order - b.order || tieBreak(a) - tieBreak(b))
})
