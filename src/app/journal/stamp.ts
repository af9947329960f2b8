import * as z from "zod/mini"
import {
  copyText,
  type Entry,
  type JournalLine,
  KeySchema,
  recordEdit,
  type SessionInfo,
  type Tree,
  tipOf,
} from "../../core/index.ts"
import { lineFor } from "./tree-cache.ts"

const id = z.string().check(z.regex(/^[\w-]+$/))

const StampSchema = z.object({
  treeId: id,
  /** Forks copy metadata, so a stamp that names another session marks a fork of that session. */
  sessionID: id,
  /** The tree had a journal when this was written. */
  journalled: z.optional(z.boolean()),
  parentSessionID: z.optional(id),
  /** Until a fork is adopted: its nearest ancestor that the journal knows. */
  origin: z.optional(id),
  /** Until a fork is adopted: the moment that it was made, by the journal's clock. */
  forkedAt: z.optional(z.number()),
  anchor: z.optional(z.nullable(KeySchema)),
  name: z.optional(z.string()),
  status: z.optional(z.string()),
  closedBy: z.optional(id),
  closedAt: z.optional(z.nullable(KeySchema)),
  /** The last title that we wrote. Any other is the user's. */
  title: z.optional(z.string()),
})

/** A session's place in its tree, mirrored in its metadata. It finds the journal, and rebuilds a lost one. */
export type Stamp = z.infer<typeof StampSchema>

export const stampOn = (session: SessionInfo): Stamp | undefined => StampSchema.safeParse(session.stamp).data

export function stampFor(tree: Tree, session: string): Stamp {
  const base = { treeId: tree.id, sessionID: session, journalled: tree.stored.length > 0 }
  const branch = tree.branches.get(session)
  if (!branch) return base
  const { parent, anchor, name, status, closedBy, closedAt } = branch
  return { ...base, parentSessionID: parent, anchor, name, status, closedBy: closedBy?.id, closedAt }
}

/** The lines that give a branch its status back after its journal was lost. A record is read from its copy. */
export function rebuildStatus(stamp: Stamp, opened: JournalLine, parent: readonly Entry[]): JournalLine[] {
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
  const edits = copy?.kind === "copy" ? [recordEdit(tip, copy.text.replace(copyText("", closedBy), ""))] : []
  const data = { ...closing, sessionID: parentSessionID, tip, edits, name: stamp.name ?? sessionID, losers: [] }
  const line = lineFor({ type: "decision.recorded", data }, "server")
  return [copy ? { ...line, id: closedBy, ts: copy.created } : line]
}
