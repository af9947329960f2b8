import {
  type Branch,
  countBelow,
  type Entry,
  entriesAfter,
  type Key,
  memoized,
  orderOf,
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
  /** Absent for the root. */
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

  const nodes = new Map<string, BranchNode>()
  function nodeFor(session: string): BranchNode {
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
  for (const session of [tree.id, ...tree.branches.keys()]) nodeFor(session)
  return nodes
})

/** The size of what a branch has added, once its messages are loaded. */
export function ownSize(snapshot: TreeSnapshot, { branch, session, from }: BranchNode) {
  return branch && snapshot.transcripts.has(session) && sizeAfter(sessionIn(snapshot, session).transcript, from)
}

const sizeAfter = memoized((entries: readonly Entry[], from: Key | null) => {
  const own = entriesAfter(entries, from)
  return { turns: own.filter(startsTurn).length, tokens: totalTokens(own) }
})
