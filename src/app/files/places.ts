import {
  compactionOf,
  type Entry,
  type JournalLine,
  type Key,
  type Session,
  startsTurn,
  type Tree,
} from "../../core/index.ts"
import type { Goal, Place, Subject } from "./port.ts"

export const lastTurnOf = (entries: readonly Entry[]): Key | null => entries.findLast(startsTurn)?.key ?? null

/** The point of a session at the last turn of `entries`. */
export const placeIn = (
  { tree, id }: Pick<Session, "tree" | "id">,
  entries: readonly Entry[],
  at: Place["at"] = "tip",
): Place => ({
  lineage: tree.pathTo(id),
  turn: lastTurnOf(entries),
  compactedAt: entries.some(startsTurn) ? undefined : compactionOf(entries)?.created,
  at,
})

export const goalAt = (...[session, ...rest]: Parameters<typeof placeIn>): Goal => ({
  kind: "place",
  tree: session.tree.id,
  place: placeIn(session, ...rest),
})

/** What a branch has done since it began, or since its last merge. */
export function unmergedWork({ tree, id, branch, transcript }: Session): Subject {
  const merged = transcript.findIndex((entry) => entry.key === branch?.mergedThrough)
  return { lineage: tree.pathTo(id), after: lastTurnOf(transcript.slice(0, merged + 1)) ?? undefined }
}

/** The branches that were merged into a session, and into those in turn. After a change of trunk, that can be a circle. */
export function mergedInto(tree: Tree, session: string): string[] {
  const found = new Set([session])
  for (const target of found)
    for (const branch of tree.branches.values())
      if (branch.mergedBy?.data.sessionID === target) found.add(branch.session)
  return [...found].slice(1)
}

/** Whether the user came to a session without its files, and its model has not had a prompt since. */
export function awaitsFilesNote(tree: Tree, session: string): boolean {
  const isMark = ({ type, data }: JournalLine) =>
    data.sessionID === session && (type === "files.left" || type === "files.noted")
  return tree.journalOf(session).lines.findLast(isMark)?.type === "files.left"
}
