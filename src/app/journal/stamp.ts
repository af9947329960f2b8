import * as z from "zod/mini"
import { KeySchema } from "../../core/edit.ts"
import type { SessionInfo } from "../../core/session.ts"
import type { Tree } from "../../core/tree.ts"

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
})

/** A session's place in its tree, mirrored in its metadata. It finds the journal, and rebuilds a lost one. */
export type Stamp = z.infer<typeof StampSchema>

export const stampOn = (session: SessionInfo): Stamp | undefined => StampSchema.safeParse(session.stamp).data

export function stampFor(tree: Tree, session: string): Stamp {
  const base = { treeId: tree.id, sessionID: session, journalled: tree.journal.length > 0 }
  const branch = tree.branches.get(session)
  if (!branch) return base
  const { parent, anchor, name, status, closedBy, closedAt } = branch
  return { ...base, parentSessionID: parent, anchor, name, status, closedBy: closedBy?.id, closedAt }
}
