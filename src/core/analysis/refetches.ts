import { memoized } from "../memo.ts"
import type { Projection } from "../projection/projection.ts"
import { fileNamesOf, isRepeatable } from "../transcript/call.ts"
import type { Call } from "../transcript/entry.ts"
import { type Key, orderOf } from "../transcript/key.ts"

/** A shorter result, such as "No matches", comes twice by chance. */
const SHORTEST = 200

/** The calls of a window with which the model got back something hidden: a recall, or a fetch with the same result. */
export const refetchesIn = memoized((projection: Projection): ReadonlySet<Key> => {
  const { window, resolved } = projection
  const refetches = new Set<Key>()
  if (resolved.stubs.size + resolved.ranges.length === 0) return refetches

  const hiddenAt = new Float64Array(window.length).fill(Number.POSITIVE_INFINITY)
  for (const { first, last, applied } of resolved.ranges) {
    const made = applied.switches.at(-1) ?? 0
    for (let index = first; index <= last; index++) {
      if (resolved.isHidden(index)) hiddenAt[index] = Math.min(made, hiddenAt[index] ?? made)
    }
  }
  /** The newest result of each length and subject, which spares comparing the others. */
  const newest = new Map<string, { call: Call; index: number }>()
  window.forEach((entry, index) => {
    if (entry.kind !== "step") return
    for (const call of entry.calls) {
      if (call.output.length < SHORTEST) continue
      if (isRecall(call)) refetches.add(call.key)
      // A build or a test is run again to learn what it says now, even if that turns out to be the same.
      if (!isRepeatable(call) && (call.effect !== "run" || fileNamesOf(call).length === 0)) continue
      const subject = `${call.output.length} ${call.paths[0] ?? call.tool}`
      const twin = newest.get(subject)
      newest.set(subject, { call, index })
      if (!twin) continue
      const stubbedAt = resolved.stubs.get(twin.call.key)?.switches.at(-1) ?? Number.POSITIVE_INFINITY
      const wasHidden = Math.min(stubbedAt, hiddenAt[twin.index] ?? stubbedAt) < orderOf(entry.key)
      if (wasHidden && twin.call.output === call.output) refetches.add(call.key)
    }
  })
  return refetches
})

const isRecall = ({ effect, status, input }: Call): boolean =>
  effect === "context" && status === "ok" && Boolean(Object(input).id)
