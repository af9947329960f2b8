import { type Edit, isByRule } from "../../core/edit.ts"
import { HALF_A_MOMENT, momentOf } from "../../core/key.ts"
import type { SessionEdit } from "../../core/ledger.ts"
import { derived } from "./derived.ts"
import type { EditRow } from "./row.ts"

/** A summary that stands for messages. Its row hides theirs until it is opened. */
export const isBlock = (edit: Edit): boolean =>
  edit.kind === "range" && (edit.cause === "prune" || edit.cause === "summary")

/** The edits that have a row of their own, in order. A crop or a pin has none: it marks the row that it is on. */
export const editRowsOf = derived((edits: readonly SessionEdit[]): readonly EditRow[] => {
  const rows: EditRow[] = []
  const add = (moment: number, held: SessionEdit, all = [held]) =>
    rows.push({ kind: "edit", id: held.id, moment, held, edits: all })

  for (const held of edits) {
    const { edit } = held
    if (edit.kind === "note") add(momentOf(edit.after), held)
    if (edit.kind === "range" && isBlock(edit)) add(momentOf(edit.from) - HALF_A_MOMENT, held)
  }
  const byRule = edits.filter(({ edit }) => isByRule(edit))
  for (const [line, batch] of Map.groupBy(byRule, (held) => held.line)) {
    const active = batch.filter((held) => held.active)
    const shown = active.length > 0 ? active : batch
    if (shown[0]) add(momentOf(line.data.tip), shown[0], shown)
  }
  // Of blocks that start together, the newer has taken in the older.
  const tieBreak = ({ held }: EditRow) => (held.edit.kind === "range" ? -held.line.ts : held.line.ts)
  return rows.sort((a, b) => a.moment - b.moment || tieBreak(a) - tieBreak(b))
})
