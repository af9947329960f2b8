import type { Key } from "../core/index.ts"
import { branchNodesOf } from "./outline/branch-nodes.ts"
import type { View } from "./state.ts"

/** The transcripts to load, the most urgent first, each with the message after which it is needed. */
export function wantedSessions({ snapshot, outline, cursor, height }: View): ReadonlyMap<string, Key | null> {
  const wanted = new Map(outline.wanted)
  for (const { row } of outline.items.slice(cursor.top, cursor.top + height)) {
    if (row.kind === "call" && row.call.child) wanted.set(row.call.child, null)
    if (row.kind === "branch" && row.node.branch && !row.node.deleted) wanted.set(row.node.session, row.node.from)
  }
  // Where the host gives no total, the tree's spend has to be added up from every session's own messages.
  for (const { session, from, deleted } of branchNodesOf(snapshot).values()) {
    if (!deleted && snapshot.sessions.get(session)?.cost === undefined) wanted.set(session, from)
  }
  wanted.delete(snapshot.current)
  return wanted
}
