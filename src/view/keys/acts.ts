import type { Key } from "../../core/index.ts"
import { anchored } from "../layout.ts"
import { editRowOf, foldedTurn, type Item, isHistory } from "../outline/row.ts"
import { editsOn, hidingEdit, isNextToUndo, wholeText } from "../outline/visibility.ts"
import { cropModeOf, type Handlers, intending, itemAt, type Outcome, refusing, type View } from "../state.ts"

/** Runs a handler that needs a row. */
const onRow = (act: (view: View, item: Item) => View | Outcome | undefined) => (view: View) => {
  const item = itemAt(view)
  return item && act(view, item)
}

function go(view: View, { row, scope }: Item): View | Outcome {
  const jump = (session: string, key?: Key) => intending(view, { kind: "jump", session, key })
  if (scope.side === "subagent")
    return refusing(view, "A subagent's steps are not a branch. Go from the call that ran it.")
  if (row.kind === "branch")
    return row.node.deleted ? refusing(view, "That session was deleted. Pick another branch.") : jump(row.node.session)
  const edit = editRowOf(row)?.applied
  if (!edit) return jump(scope.owner, row.id)
  return jump(scope.owner, edit.edit.kind === "range" ? edit.edit.to : (edit.line.data.tip ?? undefined))
}

function restore(view: View, item: Item): Outcome | undefined {
  const edits = editsOn(item).map((applied) => applied.id)
  return edits.length > 0 ? intending(anchored(view), { kind: "restore", edits }) : undefined
}

export function isPinnable({ row, scope }: Item): boolean {
  const block = editRowOf(row)?.applied
  return scope.side === "path" && (block ? block.edit.kind === "range" : isHistory(row) && row.entry.kind !== "copy")
}

function pin(view: View, item: Item): View | Outcome {
  if (!isPinnable(item)) return refusing(view, "Pin a message, a result or a block of this session.")
  return intending(view, { kind: "pin", target: editRowOf(item.row)?.applied.id ?? item.row.id })
}

export const takesLabel = ({ row, scope }: Item): boolean => isHistory(row) && scope.side !== "subagent"

export const isInRange = ({ row, scope }: Item) =>
  scope.side === "path" && isHistory(row) && (row.entry.kind === "user" || row.entry.kind === "step")

const RANGE_ENDS = "A range starts and ends on messages of this session."

function summarize(view: View, start: Item, end: Item): View | Outcome {
  if (!isInRange(end)) return refusing(view, RANGE_ENDS)
  const [first, last] = start.row.order <= end.row.order ? [start, end] : [end, start]
  const keyOf = ({ row }: Item) => (isHistory(row) ? row.entry.key : row.id)
  const to = foldedTurn(last)?.entries.findLast((entry) => entry.kind !== "copy")?.key ?? keyOf(last)
  return intending({ ...view, mode: { kind: "browse" } }, { kind: "summarize", from: keyOf(first), to })
}

export const ACTS: Handlers = {
  go: onRow((view, item) => (view.mode.kind === "range" ? summarize(view, view.mode.start, item) : go(view, item))),
  range: onRow((view, start) => {
    if (view.mode.kind === "range") return { ...view, mode: { kind: "browse" } }
    if (cropModeOf(view)?.marks.size) return refusing(view, "Apply or cancel the marks first.")
    return isInRange(start) ? { ...anchored(view), mode: { kind: "range", start } } : refusing(view, RANGE_ENDS)
  }),
  undo: onRow((view, item) => {
    const applied = hidingEdit(item)
    return applied && !isNextToUndo(view.session, applied) ? restore(view, item) : undefined
  }),
  restore: onRow(
    (view, item) =>
      restore(view, item) ?? refusing(view, "Nothing hides that row here. Restore works on a row that is marked ✂."),
  ),
  pin: onRow(pin),
  label: onRow((view, item) =>
    takesLabel(item)
      ? intending(view, { kind: "label", key: item.row.id })
      : refusing(view, "Only a message or a result takes a label."),
  ),
  copy: onRow((view, item) => ({ view, effect: { kind: "copy", text: wholeText(view.snapshot, item, view.asSent) } })),
  back: (view) => (view.mode.kind === "browse" ? undefined : { ...view, mode: { kind: "browse" } }),
}
