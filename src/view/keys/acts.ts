import { isByRule, isRevisable, type Key } from "../../core/index.ts"
import { anchored } from "../layout.ts"
import { isBlock } from "../outline/inserts.ts"
import { editRowOf, foldedTurn, type Item, isHistory, type Row, subjectOf } from "../outline/row.ts"
import { editsOn, hidingEdit, isNextToUndo, wholeText } from "../outline/visibility.ts"
import { cropModeOf, type Handlers, intending, itemAt, type Outcome, refusing, type View } from "../state.ts"

/** Runs a handler that needs a row. */
const onRow = (act: (view: View, item: Item) => View | Outcome | undefined) => (view: View) => {
  const item = itemAt(view)
  return item && act(view, item)
}

/** A part of a prompt goes by its message. */
const keyOf = (row: Row): Key => (row.kind === "part" ? row.entry.key : row.id)

function go(view: View, { row, scope }: Item, kind: "jump" | "worktree" | "race" = "jump"): View | Outcome {
  const jump = (session: string, key?: Key) => intending(view, { kind, session, key })
  if (scope.side === "subagent")
    return refusing(view, "A subagent's steps are not a branch. Go from the call that ran it.")
  if (row.kind === "branch")
    return row.node.deleted ? refusing(view, "That session was deleted. Pick another branch.") : jump(row.node.session)
  const edit = editRowOf(row)?.applied
  if (!edit) return jump(scope.owner, keyOf(row))
  return jump(scope.owner, edit.edit.kind === "range" ? edit.edit.to : (edit.line.data.tip ?? undefined))
}

function restore(view: View, item: Item): Outcome | undefined {
  const on = editsOn(item)
  const { row } = subjectOf(item)
  const isInTrimmedBlock = isHistory(row) && on[0]?.edit.kind === "range" && isByRule(on[0].edit)
  const intent = {
    kind: "restore",
    edits: on.map(({ id }) => id),
    only: isInTrimmedBlock ? row.id : undefined,
  } as const
  return on.length > 0 ? intending(anchored(view), intent) : undefined
}

export function isPinnable(item: Item): boolean {
  const { row, scope } = subjectOf(item)
  const block = editRowOf(row)?.applied
  return scope.side === "path" && (block ? isBlock(block.edit) : isHistory(row) && row.entry.kind !== "copy")
}

function pin(view: View, item: Item): View | Outcome {
  if (!isPinnable(item)) return refusing(view, "Pin a message, a result or a block of this session.")
  const { row } = subjectOf(item)
  return intending(view, { kind: "pin", target: editRowOf(row)?.applied.id ?? keyOf(row) })
}

export const takesLabel = ({ row, scope }: Item): boolean =>
  isHistory(row) && row.kind !== "part" && scope.side !== "subagent"

export const isInRange = ({ row, scope }: Item) =>
  scope.side === "path" && isHistory(row) && (row.entry.kind === "user" || row.entry.kind === "step")

const RANGE_ENDS = "A range starts and ends on messages of this session."

function summarize(view: View, start: Item, end: Item): View | Outcome {
  if (!isInRange(end)) return refusing(view, RANGE_ENDS)
  const [first, last] = start.row.order <= end.row.order ? [start, end] : [end, start]
  const messageOf = ({ row }: Item) => (isHistory(row) ? row.entry.key : row.id)
  const to = foldedTurn(last)?.entries.findLast((entry) => entry.kind !== "copy")?.key ?? messageOf(last)
  return intending({ ...view, mode: { kind: "browse" } }, { kind: "summarize", from: messageOf(first), to })
}

export const ACTS: Handlers = {
  go: onRow((view, item) => (view.mode.kind === "range" ? summarize(view, view.mode.start, item) : go(view, item))),
  worktree_here: onRow((view, item) => go(view, item, "worktree")),
  race_here: onRow((view, item) => go(view, item, "race")),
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
  revise: onRow((view, { row, scope }) => {
    const applied = scope.side === "path" ? editRowOf(row)?.applied : undefined
    return applied && isRevisable(applied.edit)
      ? intending(anchored(view), { kind: "revise", edit: applied.id })
      : refusing(view, "Move to a record, a summary or a pruned block of this session to edit it.")
  }),
  label: onRow((view, item) =>
    takesLabel(item)
      ? intending(view, { kind: "label", key: item.row.id })
      : refusing(view, "Only a message or a result takes a label."),
  ),
  copy: onRow((view, item) => ({ view, effect: { kind: "copy", text: wholeText(view.snapshot, item, view.asSent) } })),
  back: (view) => (view.mode.kind === "browse" ? undefined : { ...view, mode: { kind: "browse" } }),
}
