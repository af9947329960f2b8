import { Context } from "../../core/context.ts"
import type { Entry } from "../../core/entry.ts"
import type { Key } from "../../core/key.ts"
import { findModel, type Model } from "../../core/model.ts"
import { entriesAfter, spendOf } from "../../core/price.ts"
import type { Scene } from "../../core/scene.ts"
import { plainTitle } from "../../core/session.ts"
import type { Tree } from "../../core/tree.ts"
import { derived } from "./derived.ts"
import { type Gauge, gaugeOf } from "./gauge.ts"

const NO_ENTRIES: readonly Entry[] = []

export const transcriptOf = (scene: Scene, session = scene.current): readonly Entry[] =>
  scene.transcripts.get(session) ?? NO_ENTRIES

const contextFor = derived((entries: readonly Entry[], edits: Context["edits"], lines: Tree["lines"]) =>
  Context.of(entries, edits, lines),
)

export const contextOf = (scene: Scene, session = scene.current): Context =>
  contextFor(transcriptOf(scene, session), scene.tree.ledger(session).edits, scene.tree.ledger(session).lines)

export const modelOf = (scene: Scene): Model | undefined =>
  findModel(scene.models, scene.sessions.get(scene.current)?.model) ?? findModel(scene.models, contextOf(scene).model)

export const gaugeIn = (scene: Scene): Gauge => gaugeOf(contextOf(scene), modelOf(scene))

const spendAfter = derived((entries: readonly Entry[], anchor: Key | null) => spendOf(entriesAfter(entries, anchor)))

/** What a session has cost since it was forked. The host's total lags behind a running turn, and V1 has none. */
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
  const info = sessions.get(session)
  if (branch?.name === undefined) return info ? plainTitle(info) : "a deleted session"
  const number = namesTwice(tree).get(branch)
  return number ? `${branch.name} #${number}` : branch.name
}
