import { Context } from "../../core/context.ts"
import type { Entry } from "../../core/entry.ts"
import { type Key, momentOf } from "../../core/key.ts"
import { findModel, type Model } from "../../core/model.ts"
import { entriesAfter, spendOf } from "../../core/price.ts"
import type { Scene } from "../../core/scene.ts"
import type { Branch, Tree } from "../../core/tree.ts"
import { derived } from "./derived.ts"
import { type Gauge, gaugeOf } from "./gauge.ts"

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

/** By session. */
export const limbsOf = derived((tree: Tree, sessions: Scene["sessions"]): ReadonlyMap<string, Limb> => {
  const limbs = new Map<string, Limb>()
  function limbFor(session: string): Limb {
    const known = limbs.get(session)
    if (known) return known
    const branch = tree.branches.get(session)
    let from = branch?.anchor ?? null
    let parent = branch && limbFor(branch.parent)
    while (parent?.parent && (parent.deleted || momentOf(from) < momentOf(parent.from))) {
      if (momentOf(parent.from) < momentOf(from)) from = parent.from
      parent = parent.parent
    }
    // With the root gone, what a branch copied from it can be read only in that branch.
    if (parent?.deleted) from = null
    const limb = { session, branch, from, parent, children: [], deleted: !sessions.has(session) }
    parent?.children.push(limb)
    limbs.set(session, limb)
    return limb
  }
  for (const session of [tree.id, ...tree.branches.keys()]) limbFor(session)
  return limbs
})

const NO_ENTRIES: readonly Entry[] = []

export const transcriptOf = (scene: Scene, session = scene.current): readonly Entry[] =>
  scene.transcripts.get(session) ?? NO_ENTRIES

const contextFor = derived(Context.of)

export const contextOf = (scene: Scene, session = scene.current): Context =>
  contextFor(transcriptOf(scene, session), scene.tree.ledger(session).edits)

export const modelOf = (scene: Scene): Model | undefined =>
  findModel(scene.models, scene.sessions.get(scene.current)?.model) ?? findModel(scene.models, contextOf(scene).model)

export const gaugeIn = (scene: Scene): Gauge => gaugeOf(contextOf(scene), modelOf(scene))

const spendAfter = derived((entries: readonly Entry[], anchor: Key | null) => spendOf(entriesAfter(entries, anchor)))

/** What a session has cost since it was forked. The host's total lags behind a running turn, and V1 may have none. */
export function ownSpend(scene: Scene, session: string): number {
  const counted = spendAfter(transcriptOf(scene, session), scene.tree.branches.get(session)?.anchor ?? null)
  return Math.max(counted, scene.sessions.get(session)?.cost ?? 0)
}

export const treeSpend = derived((scene: Scene): number =>
  [scene.tree.id, ...scene.tree.branches.keys()].reduce((sum, session) => sum + ownSpend(scene, session), 0),
)

const namesTwice = derived((tree: Tree) => {
  const groups = Map.groupBy(tree.branches.values(), (branch) => branch.name)
  return new Map([...groups.values()].flatMap((all) => (all.length > 1 ? all.map((one, at) => [one, at + 1]) : [])))
})

/** Branches that share a name are numbered. */
export function nameOf({ tree, sessions }: Pick<Scene, "tree" | "sessions">, session: string): string {
  const branch = tree.branches.get(session)
  if (branch?.name === undefined) return sessions.get(session)?.title ?? "a deleted session"
  const number = namesTwice(tree).get(branch)
  return number ? `${branch.name} #${number}` : branch.name
}
