import { isReminder } from "../../core/index.ts"
import type { EditRow, HistoryRow } from "./row.ts"

export const FILTERS = ["default", "no-tools", "tools-only", "user-only", "labeled", "all"] as const
export type Filter = (typeof FILTERS)[number]

/** Answers to commands, reminders, undone edits and steps that only call tools are left for `all`. */
function isNoteworthy(row: HistoryRow | EditRow): boolean {
  if (row.kind === "edit") return row.applied.active && !isReminder(row.applied.edit)
  if (row.kind === "call") return true
  const { entry } = row
  if (entry.kind === "step") return entry.calls.length === 0 || entry.status === "failed" || /\S/.test(entry.text)
  return entry.kind !== "copy"
}

export function passes(filter: Filter, row: HistoryRow | EditRow, labels: ReadonlyMap<string, string>): boolean {
  switch (filter) {
    case "default":
      return isNoteworthy(row) || labels.has(row.id)
    case "no-tools":
      return row.kind !== "call" && isNoteworthy(row)
    case "tools-only":
      return row.kind === "call"
    case "user-only":
      return row.kind === "message" && row.entry.kind === "user" && row.entry.author === "user"
    case "labeled":
      return labels.has(row.id)
    case "all":
      return row.kind !== "message" || row.entry.kind !== "copy" || row.entry.action === undefined
  }
}
