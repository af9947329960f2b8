import {
  type Branch,
  countBelow,
  dotted,
  type Entry,
  entriesAfter,
  type Key,
  memoized,
  orderOf,
  standingOf,
  startsTurn,
  type Tree,
  type TreeSnapshot,
  totalTokens,
} from "../../core/index.ts"
import { sessionIn } from "./sessions.ts"

/**
 * A session as the outline draws it, which is under whichever living session first held its anchor. That need not be
 * its parent. Here C was forked from B, but at a message that B had only copied:
 *
 *     A   m1 ─ m2 ─ m3
 *          │    ╰─ B
 *          ╰─ C
 */
export interface BranchNode {
  readonly session: string
  /** Absent for the session that the tree began with, which is drawn as a branch once another is the trunk. */
  readonly branch: Branch | undefined
  /** Its rows are the messages after this one. */
  readonly from: Key | null
  readonly parent: BranchNode | undefined
  readonly children: BranchNode[]
  readonly deleted: boolean
}

/** How many messages come up to and including this one or, if it is gone, before where it was. */
export function countThrough(entries: readonly Entry[], key: Key | null): number {
  if (key === null) return 0
  const guess = countBelow(entries, Number.parseInt(key, 10), ({ created }) => created)
  return entries[guess]?.key === key ? guess + 1 : entries.length - entriesAfter(entries, key).length
}

/** The branches of a session's path whose anchors it was given. A fork from before its parent's anchor lacks that one. */
function anchorsCopied(tree: Tree, session: string): ReadonlySet<string> {
  const copied = new Set<string>()
  let reach = Number.POSITIVE_INFINITY
  for (let branch = tree.branches.get(session); branch; branch = tree.branches.get(branch.parent)) {
    if (orderOf(branch.anchor) > reach) continue
    reach = orderOf(branch.anchor)
    copied.add(branch.session)
  }
  return copied
}

/** By session. */
export const branchNodesOf = memoized((snapshot: TreeSnapshot): ReadonlyMap<string, BranchNode> => {
  const { tree, infos, current } = snapshot
  const entries = sessionIn(snapshot).transcript
  const copied = anchorsCopied(tree, current)

  /** OpenCode's own undo may have taken an anchor out of the current session. The two then part further back. */
  function partingOf({ session, parent, anchor }: Branch): Key | null {
    if (!copied.has(session) && parent !== current) return anchor
    return entries[countThrough(entries, anchor) - 1]?.key ?? null
  }

  const nodes = new Map<string, MovableNode>()
  function nodeFor(session: string): MovableNode {
    const known = nodes.get(session)
    if (known) return known
    const branch = tree.branches.get(session)
    let from = branch ? partingOf(branch) : null
    let parent = branch && nodeFor(branch.parent)
    while (parent?.parent && (parent.deleted || orderOf(from) < orderOf(parent.from))) {
      if (orderOf(parent.from) < orderOf(from)) from = parent.from
      parent = parent.parent
    }
    // With the root gone, what a branch copied from it can be read only in that branch.
    if (parent?.deleted) from = null
    const node = { session, branch, from, parent, children: [], deleted: session !== current && !infos.has(session) }
    parent?.children.push(node)
    nodes.set(session, node)
    return node
  }
  for (const session of tree.sessions) nodeFor(session)
  moveToTop(nodeFor(tree.trunk))
  return nodes
})

type MovableNode = Omit<BranchNode, "from" | "parent" | "children"> & {
  from: Key | null
  parent: MovableNode | undefined
  children: MovableNode[]
}

/**
 * Makes a node the main line. It takes over the history that it copied, with the branches on it, and what its parent
 * did afterwards becomes a branch:
 *
 *     A   m1 ─ m2 ─ m3        B   m1 ─ m2 ─ m4
 *               ╰─ B  m4                ╰─ A  m3
 */
function moveToTop(node: MovableNode): void {
  const { parent, from } = node
  if (!parent) return
  moveToTop(parent)
  const others = parent.children.filter((child) => child !== node)
  const taken = [parent, ...others.filter((child) => orderOf(child.from) <= orderOf(from))]
  Object.assign(parent, { from, children: others.filter((child) => !taken.includes(child)) })
  Object.assign(node, { from: null, parent: undefined, children: [...taken, ...node.children] })
  for (const child of taken) child.parent = node
}

/** Closed, archived and deleted branches, apart from those that lead to an open one or to the current session. */
export const closedNodesOf = memoized((snapshot: TreeSnapshot): ReadonlySet<BranchNode> => {
  const closed = new Set(branchNodesOf(snapshot).values())
  for (const node of branchNodesOf(snapshot).values()) {
    const { session, branch, deleted, parent } = node
    const isOpen = !deleted && !snapshot.infos.get(session)?.archived && (branch?.status ?? "open") === "open"
    if (!isOpen && parent && session !== snapshot.current) continue
    for (let above: BranchNode | undefined = node; above && closed.delete(above);) above = above.parent
  }
  return closed
})

/** What a branch's row and its inspector call its state. */
export function stateOf({ tree, infos }: TreeSnapshot, { session, deleted }: BranchNode): string {
  return deleted ? "deleted" : dotted(standingOf(tree, session), infos.get(session)?.archived && "archived")
}

/** The size of what a branch has added, once its messages are loaded. */
export function ownSize(snapshot: TreeSnapshot, { parent, session, from }: BranchNode) {
  return parent && snapshot.transcripts.has(session) && sizeAfter(sessionIn(snapshot, session).transcript, from)
}

const sizeAfter = memoized((entries: readonly Entry[], from: Key | null) => {
  const own = entriesAfter(entries, from)
  return { turns: own.filter(startsTurn).length, tokens: totalTokens(own) }
})
