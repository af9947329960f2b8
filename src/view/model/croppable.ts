import type { Context } from "../../core/context.ts"
import { cropEdits, croppableResults, droppableTurn, isLocked } from "../../core/crop.ts"
import type { Key } from "../../core/key.ts"
import { priceOf } from "../../core/price.ts"
import type { Scene } from "../../core/scene.ts"
import { derived } from "./derived.ts"
import { contextOf, modelOf } from "./family.ts"

const resultsIn = derived((context: Context, rules: Scene["cropRules"], directory: string) =>
  croppableResults(context, rules, directory),
)

export const croppableIn = (scene: Scene) => resultsIn(contextOf(scene), scene.cropRules, scene.directory)

/** Whether a mark on this result, or on this turn's user message, would crop something. */
export function isMarkable(scene: Scene, key: Key): boolean {
  const result = croppableIn(scene).get(key)
  return result ? !isLocked(result) : droppableTurn(contextOf(scene), key) !== undefined
}

export const priceOfMarks = derived((marks: ReadonlySet<Key>, scene: Scene) => {
  const context = contextOf(scene)
  return priceOf(context.sent, cropEdits(context, croppableIn(scene), [...marks]), modelOf(scene))
})
