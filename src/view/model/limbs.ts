import type { Entry } from "../../core/entry.ts"
import { type Key, momentOf } from "../../core/key.ts"
import { entriesAfter } from "../../core/price.ts"
import type { Scene } from "../../core/scene.ts"
import { countBelow } from "../../core/sorted.ts"
import type { Branch, Tree } from "../../core/tree.ts"
import { derived } from "./derived.ts"
import { transcriptOf } from "./family.ts"

/** A session as the outline draws it, which is under whichever living session first held its anchor. */
export interface Limb {
  readonly session: string
  /** Absent for the root. */
  readonly branch: Branch | undefined
  /** Its rows are the messages after this one. */
  readonly from: Key | null
  readonly parent: Limb | undefined
  readonly children: Limb[]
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
    if (momentOf(branch.anchor) > reach) continue
    reach = momentOf(branch.anchor)
    copied.add(branch.session)
  }
  return copied
}

/** By session. */
export const limbsOf = derived((scene: Scene): ReadonlyMap<string, Limb> => {
  const { tree, sessions, current } = scene
  const entries = transcriptOf(scene)
  const copied = anchorsCopied(tree, current)

  /** OpenCode's own undo may have taken an anchor out of the current session. The two then part further back. */
  function partingOf({ session, parent, anchor }: Branch): Key | null {
    if (!copied.has(session) && parent !== current) return anchor
    return entries[countThrough(entries, anchor) - 1]?.key ?? null
  }

  const limbs = new Map<string, Limb>()
  function limbFor(session: string): Limb {
    const known = limbs.get(session)
    if (known) return known
    const branch = tree.branches.get(session)
    let from = branch ? partingOf(branch) : null
    let parent = branch && limbFor(branch.parent)
    while (parent?.parent && (parent.deleted || momentOf(from) < momentOf(parent.from))) {
      if (momentOf(parent.from) < momentOf(from)) from = parent.from
      parent = parent.parent
    }
    // With the root gone, what a branch copied from it can be read only in that branch.
    if (parent?.deleted) from = null
    const limb = { session, branch, from, parent, children: [], deleted: session !== current && !sessions.has(session) }
    parent?.children.push(limb)
    limbs.set(session, limb)
    return limb
  }
  for (const session of [tree.id, ...tree.branches.keys()]) limbFor(session)
  return limbs
})
