import { copyText } from "../../core/copy.ts"
import { noteEdit } from "../../core/edit.ts"
import { type Entry, tipOf } from "../../core/entry.ts"
import type { Line } from "../../core/line.ts"
import { lineFor } from "./journals.ts"
import type { Stamp } from "./stamp.ts"

/** The lines that give a branch its status back after its journal was lost. A record is read from its copy. */
export function rebuildStatus(stamp: Stamp, opened: Line, parent: readonly Entry[]): Line[] {
  const { sessionID, parentSessionID, status, closedBy } = stamp
  const base = { sessionID, tip: opened.data.tip, edits: [] }
  if (status === "abandoned")
    return [lineFor({ type: "action.undone", data: { ...base, target: opened.id } }, "server")]
  if (!closedBy || !parentSessionID) return []

  const closing = { branchID: sessionID, through: stamp.closedAt ?? null, follows: null }
  if (status !== "squashed")
    return [lineFor({ type: "branch.closed", data: { ...base, ...closing, note: "" } }, "server")]

  const at = parent.findIndex((entry) => entry.kind === "copy" && entry.action === closedBy)
  const copy = parent[at]
  const tip = tipOf(copy ? parent.slice(0, at) : parent)
  const edits = copy?.kind === "copy" ? [noteEdit("record", tip, copy.text.replace(copyText("", closedBy), ""))] : []
  const data = { ...closing, sessionID: parentSessionID, tip, edits, name: stamp.name ?? sessionID, losers: [] }
  const line = lineFor({ type: "decision.recorded", data }, "server")
  return [copy ? { ...line, id: closedBy, ts: copy.created } : line]
}
