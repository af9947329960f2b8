import { type Decision, decisionsOf } from "../../core/decisions.ts"
import type { Scene } from "../../core/scene.ts"
import { consumersOf, type Source } from "./consumers.ts"
import { contextOf } from "./family.ts"

export interface ListedSource {
  readonly source: Source
  /** The source that this one is a part of. */
  readonly group?: Source
}

export const sourcesListed = (scene: Scene, opened: ReadonlySet<string>): ListedSource[] =>
  consumersOf(contextOf(scene), scene.prompt).flatMap((group) => [
    { source: group },
    ...(opened.has(group.name) ? (group.parts ?? []).map((source) => ({ source, group })) : []),
  ])

/** Confirmed ones first, and the newest first among each. */
export const decisionsIn = (scene: Scene): Decision[] =>
  decisionsOf(contextOf(scene).edits)
    .reverse()
    .sort((a, b) => Number(b.confirmed) - Number(a.confirmed))
