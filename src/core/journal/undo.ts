import { branchesClosedBy, isAutomatic, isClosing, isPruning, type JournalLine, type LineOf } from "./line.ts"
import type { Tree } from "./tree.ts"

/** A line that can be taken back, and the session in whose name that is done. */
export interface Reversible<Of extends JournalLine = JournalLine> {
  readonly line: Of
  readonly owner: string
}

/** Branching, merging and a jump's summary involve two sessions, and can be undone from either. */
function involves(line: JournalLine, session: string): boolean {
  if (isClosing(line) && branchesClosedBy(line).includes(session)) return true
  if (line.type === "race.started") return line.data.branches.includes(session)
  return "fromSessionID" in line.data && line.data.fromSessionID === session
}

function isUsersAction(line: JournalLine): boolean {
  if (line.type === "branch.opened") return line.data.kind !== "native"
  if (line.type === "files.swapped") return line.data.partOf === undefined
  if (line.type === "worktree.added" || line.type === "race.limited") return false
  if (line.type === "edit.restored") return line.actor !== "server"
  if (line.type === "crop.applied") return line.data.hard !== "purged"
  return !isAutomatic(line) && line.type !== "action.undone" && line.type !== "session.forgotten"
}

/** The active lines that undo and redo can reach from a session, oldest first. */
function reachable(tree: Tree, session: string): Reversible[] {
  const journal = tree.journalOf(session)
  const involved = new Set<string>()
  return tree.lines.flatMap((line) => {
    const { sessionID } = line.data
    const isShared =
      line.type === "action.undone" ? involved.has(`${sessionID} ${line.data.target}`) : involves(line, session)
    if (isShared && !tree.forgotten.has(sessionID)) involved.add(`${sessionID} ${line.id}`)
    const owner = involved.has(`${sessionID} ${line.id}`) ? sessionID : session
    return (owner === session ? journal : tree.journalOf(owner)).isActive(line.id) ? [{ line, owner }] : []
  })
}

/** The user's last action or, when none is left, the last prune or trim. */
export function nextUndo(tree: Tree, session: string, holds: (line: JournalLine) => boolean): Reversible | undefined {
  const lines = reachable(tree, session)
  return (
    lines.findLast(({ line }) => isUsersAction(line)) ?? lines.findLast(({ line }) => isPruning(line) && holds(line))
  )
}

/** The last undo that was made here, unless the user has done something new since. */
export function nextRedo(
  tree: Tree,
  session: string,
): (Reversible<LineOf<"action.undone">> & { action: JournalLine }) | undefined {
  const anchorTime = tree.branches.get(session)?.opened.data.forkedAt ?? 0
  for (const { line, owner } of reachable(tree, session).reverse()) {
    if (isUsersAction(line) || line.ts < anchorTime) return undefined
    const action = line.type === "action.undone" ? tree.journalOf(owner).line(line.data.target) : undefined
    if (line.type === "action.undone" && action && action.type !== "action.undone") return { line, owner, action }
  }
  return undefined
}

/** The swap to reverse so that the files follow an undo or a redo of `action`. A fork's inherited copy has none. */
export function swapToReverse(tree: Tree, action: JournalLine, owner: string, isRedo: boolean): string | undefined {
  const swaps = tree.lines.filter((line) => line.type === "files.swapped")
  const last = swaps.findLast(({ id, data }) => id === action.id || data.partOf === action.id)?.data
  return owner === action.data.sessionID && (last?.reversed ?? false) === isRedo ? last?.swap : undefined
}
