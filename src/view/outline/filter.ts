import { isReminder, mainArgument, type TreeSnapshot } from "../../core/index.ts"
import { type EditRow, type HistoryRow, isHistory, type Row, roleOf, textOf } from "./row.ts"
import { sessionIn } from "./sessions.ts"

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

/** Enough to find a row by, and little enough to search 20,000 of them between two keys. */
const SEARCHED = { message: 4000, argument: 400, result: 300 }

export const wordPatterns = (query: string): RegExp[] =>
  query
    .split(/\s+/)
    .filter(Boolean)
    .map((word) => new RegExp(RegExp.escape(word), "i"))

/** Tests that every word of the query is somewhere in a row, in any letter case. */
export function matcher(snapshot: TreeSnapshot, query: string): (row: Row) => boolean {
  const patterns = wordPatterns(query)
  const { labels } = snapshot.tree
  return (row) => {
    const texts = searchedIn(snapshot, row)
    const label = isHistory(row) && labels.size > 0 ? labels.get(row.id) : undefined
    if (label) texts.push(label)
    return patterns.every((pattern) => texts.some((text) => pattern.test(text)))
  }
}

function searchedIn(snapshot: TreeSnapshot, row: Row): string[] {
  switch (row.kind) {
    case "message":
      return [roleOf(row.entry), textOf(row.entry).slice(0, SEARCHED.message)]
    case "call": {
      const { call } = row
      return [call.tool, mainArgument(call).slice(0, SEARCHED.argument), call.output.slice(0, SEARCHED.result)]
    }
    case "edit":
      return [row.applied.edit.kind === "pin" ? "" : row.applied.edit.cause, row.applied.edit.text ?? ""]
    case "branch":
      return [sessionIn(snapshot, row.node.session).name]
    case "prose":
      return []
  }
}
