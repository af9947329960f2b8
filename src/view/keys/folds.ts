import { anchored } from "../layout.ts"
import { headsTurn, type Item } from "../outline/row.ts"
import { blockOver } from "../outline/visibility.ts"
import { type Handlers, itemAt, reshaped, type View } from "../state.ts"

function setFold(view: View, item: Item | undefined, open: boolean): View {
  if (item?.open === undefined || item.open === open) return view
  return reshaped(anchored(view, item), { folds: new Map(view.shape.folds).set(item.row.id, open) })
}

/** The nearest open fold that holds the cursor's row, or is that row. */
function around(view: View, takesTurns: boolean): Item | undefined {
  const { items } = view.outline
  const item = itemAt(view)
  if (!item) return undefined
  const { row, scope, turn } = item
  const block = row.kind === "prose" ? row.of.id : turn && blockOver(scope.session, row.id)
  const holds = (other: Item) => {
    if (headsTurn(other)) return takesTurns && other.turn === turn
    if (other === item) return true
    if (other.row.kind === "branch") return other.row.node.session === scope.owner
    return other.row.kind === "call" ? other.row.call.child === scope.owner : other.row.id === block
  }
  return items.slice(0, view.cursor.index + 1).findLast((other) => other.open === true && holds(other))
}

const open = (view: View) => setFold(view, itemAt(view), true)
const close = (view: View) => setFold(view, around(view, true), false)

/** Sets every turn at once. Branches, blocks and subagents stay as they are. */
function allTurns(view: View, folding: "open" | "folded"): View {
  const turnFolds = new Set(view.outline.items.filter(headsTurn).map(({ row }) => row.id))
  const folds = new Map([...view.shape.folds].filter(([id]) => !turnFolds.has(id)))
  return reshaped(anchored(view), { folding, folds })
}

export const toggleFold = (view: View): View => (itemAt(view)?.open === false ? open(view) : close(view))

export const FOLDS: Handlers = {
  fold_toggle: toggleFold,
  fold_open: open,
  fold_close: close,
  expand: open,
  collapse: (view) => setFold(view, around(view, false), false),
  closed_branches: (view) => reshaped(anchored(view), { showsClosed: !view.shape.showsClosed }),
  open_all: (view) => allTurns(view, "open"),
  fold_all: (view) => allTurns(view, "folded"),
}
