import * as z from "zod/mini"
import {
  type Action,
  type Entry,
  type JournalLine,
  KeySchema,
  recordEdit,
  type SessionInfo,
  splitCopy,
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
  /** Its last record, where the fields above do not lead to it: the branch was reopened, or a new trunk got it. */
  record: z.optional(z.object({ id, sessionID: id, through: z.nullable(KeySchema) })),
  isTrunk: z.optional(z.boolean()),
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
  const { parent, anchor, name, status, closedBy, closedAt, mergedBy } = branch
  const isImplied = mergedBy === closedBy && mergedBy?.data.sessionID === parent
  const record =
    mergedBy && !isImplied
      ? { id: mergedBy.id, sessionID: mergedBy.data.sessionID, through: mergedBy.data.through }
      : undefined
  const isTrunk = tree.trunk === session || undefined
  return { ...base, parentSessionID: parent, anchor, name, status, closedBy: closedBy?.id, closedAt, record, isTrunk }
}

/** The merge that a stamp tells of. */
export function recordOf({ record, status, closedBy, closedAt = null, parentSessionID }: Stamp): Stamp["record"] {
  if (record || status !== "squashed" || !closedBy || !parentSessionID) return record
  return { id: closedBy, sessionID: parentSessionID, through: closedAt }
}

/** The lines that give a branch its status back after its journal was lost. `target` is the transcript with its record. */
export function rebuildStatus(stamp: Stamp, opened: JournalLine, target: readonly Entry[]): JournalLine[] {
  const { sessionID, status, closedBy, closedAt = null } = stamp
  const base = { sessionID, tip: opened.data.tip, edits: [] }
  const merge = rebuildMerge(stamp, target)
  const closing = { branchID: sessionID, through: closedAt, follows: merge?.id ?? null, note: "" }
  const actions: (Action | false | undefined)[] = [
    status === "abandoned" && { type: "action.undone", data: { ...base, target: opened.id } },
    closedBy !== undefined && status !== "squashed" && { type: "branch.closed", data: { ...base, ...closing } },
    merge && status === "open" && { type: "branch.reopened", data: { ...base, after: merge.id } },
    stamp.isTrunk && { type: "trunk.set", data: base },
  ]
  return [merge ?? [], actions.flatMap((action) => (action ? lineFor(action, "server") : []))].flat()
}

/** The record is read from its copy. */
function rebuildMerge(stamp: Stamp, target: readonly Entry[]): JournalLine | undefined {
  const record = recordOf(stamp)
  if (!record) return undefined
  const { sessionID: branchID, name = branchID } = stamp
  const at = target.findIndex((entry) => entry.kind === "copy" && entry.action === record.id)
  const copy = target[at]
  const tip = tipOf(copy ? target.slice(0, at) : target)
  const edits = copy?.kind === "copy" ? [recordEdit(tip, splitCopy(copy.text).shown)] : []
  const data = {
    sessionID: record.sessionID,
    tip,
    edits,
    branchID,
    through: record.through,
    follows: null,
    name,
    losers: [],
  }
  const line = lineFor({ type: "decision.recorded", data }, "server")
  return copy ? { ...line, id: record.id, ts: copy.created } : line
}
