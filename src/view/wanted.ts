import type { Key } from "../core/key.ts"
import { limbsOf } from "./model/limbs.ts"
import type { View } from "./state.ts"

/** The transcripts to load, the most urgent first, each with the message after which it is needed. */
export function wantedSessions({ scene, outline, cursor, height }: View): ReadonlyMap<string, Key | null> {
  const wanted = new Map(outline.wanted)
  for (const { row } of outline.items.slice(cursor.top, cursor.top + height)) {
    if (row.kind === "call" && row.call.child) wanted.set(row.call.child, null)
    if (row.kind === "branch" && row.limb.branch && !row.limb.deleted) wanted.set(row.limb.session, row.limb.from)
  }
  // Where the host gives no total, the tree's spend has to be added up from every session's own messages.
  for (const { session, from, deleted } of limbsOf(scene).values()) {
    if (!deleted && scene.sessions.get(session)?.cost === undefined) wanted.set(session, from)
  }
  wanted.delete(scene.current)
  return wanted
}
