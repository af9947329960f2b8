import { nextUndo } from "../../core/history.ts"
import type { SessionEdit } from "../../core/ledger.ts"
import type { Scene } from "../../core/scene.ts"
import { nameOf } from "./family.ts"
import { editRowOf, type Item, isHistory, textOf } from "./row.ts"
import { standIn, standingOf } from "./standing.ts"

/** The current session's edits that restoring this row would take back. */
export function editsOn({ row, strand }: Item): readonly SessionEdit[] {
  if (strand.side !== "path") return []
  if (!isHistory(row)) return editRowOf(row)?.edits.filter((held) => held.active) ?? []
  const { by } = standingOf(strand.context, row)
  return by ? [by] : []
}

/** What the undo key restores on this row. On a record or another note, it takes back the last action as usual. */
export const hidingEdit = (item: Item): SessionEdit | undefined =>
  editsOn(item).find(({ edit }) => edit.kind !== "note")

/** Whether a plain undo would take this edit back anyway, along with the rest of its action. */
export const isNextToUndo = ({ tree, current }: Scene, held: SessionEdit): boolean =>
  nextUndo(tree, current, () => false)?.line === held.line

/** All of a row's text, as stored or as the model is sent it. */
export function wholeText(scene: Scene, { row, strand }: Item, asSent: boolean): string {
  if (row.kind === "branch") return nameOf(scene, row.limb.session)
  if (!isHistory(row)) return editRowOf(row)?.held.edit.text ?? ""
  const sent = asSent ? standIn(row, standingOf(strand.context, row)) : undefined
  return sent ?? (row.kind === "call" ? row.call.output : textOf(row.entry))
}
