import { anchored, layOut } from "../layout.ts"
import { branchNodesOf, closedNodesOf } from "../outline/branch-nodes.ts"
import type { Item } from "../outline/row.ts"
import { blockAround, blockOver } from "../outline/visibility.ts"
import { reshaped, type View } from "../state.ts"

/** The view with every turn, branch and block open, to look for a row in. */
export const unfolded = (view: View): View => layOut(reshaped(anchored(view), { folding: "searching" }))

/** Goes to a row, opening only the folds that hold it. */
export function reveal(view: View, item: Item): View {
  const { row, scope, turn } = item
  const folds = new Map(view.shape.folds)
  const nodes = branchNodesOf(view.snapshot)
  for (let node = nodes.get(scope.owner); node; node = node.parent) folds.set(node.session, true)
  const holder = row.kind === "branch" ? row.node : nodes.get(scope.owner)
  const showsClosed = view.shape.showsClosed || (holder !== undefined && closedNodesOf(view.snapshot).has(holder))
  const block = row.kind === "edit" ? blockAround(scope.session, row.applied) : turn && blockOver(scope.session, row.id)
  if (block) folds.set(block, true)
  if (turn?.head && turn.head.id !== row.id) folds.set(turn.head.id, true)
  return anchored(reshaped(view, { folds, showsClosed }), item)
}

/** Goes to a row of the current session. A filter or a search that would hide it is dropped. */
export function revealOwn(view: View, id: string): View {
  // A step with no words has no row, and its first call speaks for it.
  const isIt = ({ row, scope }: Item) =>
    scope.side === "path" && (row.id === id || (row.kind === "call" && row.entry.key === id))
  const find = (within: View) => unfolded(within).outline.items.find(isIt)
  const shown = find(view)
  if (shown) return reveal(view, shown)
  const plain = reshaped(view, { filter: "default", query: "" })
  const hidden = find(plain)
  return hidden ? reveal(plain, hidden) : view
}
