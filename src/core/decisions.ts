import type { NoteEdit, RangeEdit } from "./edit.ts"
import type { SessionEdit } from "./ledger.ts"

export interface Decision {
  readonly held: SessionEdit<NoteEdit | RangeEdit>
  /** The user read and accepted it. A jump's summary lands unread. */
  readonly confirmed: boolean
}

/** The records and summaries that a session's model is given, oldest first. */
export function decisionsOf(edits: readonly SessionEdit[]): Decision[] {
  return edits
    .filter(isDecision)
    .map((held) => ({ held, confirmed: held.edit.cause === "record" || held.edit.kind === "range" }))
}

const isDecision = (held: SessionEdit): held is Decision["held"] =>
  held.active && held.edit.kind !== "pin" && (held.edit.cause === "record" || held.edit.cause === "summary")
