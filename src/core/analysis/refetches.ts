import { type SessionEdit, wasActiveAt } from "../journal/session-journal.ts"
import type { Projection } from "../projection/projection.ts"
import type { PlacedRange } from "../projection/resolve.ts"
import { callsOf, fileNamesOf, isRepeatable } from "../transcript/call.ts"
import type { Call } from "../transcript/entry.ts"
import { type Key, orderOf } from "../transcript/key.ts"

/** A shorter result, such as "No matches", comes twice by chance. */
const SHORTEST = 200

/**
 * The calls, among a window's `newest` messages, with which the model got back something hidden: a recall, or a fetch
 * with the same result as a hidden one.
 */
export function refetchesIn(projection: Projection, newest = Number.POSITIVE_INFINITY): Set<Key> {
  const { window, edits } = projection
  if (edits.length === 0) return new Set()
  const from = Math.max(0, window.length - newest)
  const calls = callsOf(window.slice(from)).filter(({ output }) => output.length >= SHORTEST)
  const refetches = new Set(calls.filter(isRecall).map(({ key }) => key))
  // Results are told apart by their length first, which spares reading nearly all of them.
  const lengths = new Set(calls.filter(isFetch).map(({ output }) => output.length))
  if (lengths.size === 0) return refetches

  const latest = new Map<string, { call: Call; index: number }>()
  window.forEach((entry, index) => {
    if (entry.kind !== "step") return
    for (const call of entry.calls) {
      if (!lengths.has(call.output.length) || !isFetch(call)) continue
      const subject = `${call.output.length} ${call.paths[0] ?? call.tool}`
      const twin = latest.get(subject)
      latest.set(subject, { call, index })
      if (index < from || twin?.call.output !== call.output) continue
      if (wasHidden(projection, twin.call, twin.index, orderOf(entry.key))) refetches.add(call.key)
    }
  })
  return refetches
}

const isRecall = ({ effect, status, input }: Call): boolean =>
  effect === "context" && status === "ok" && Boolean(Object(input).id)

/** A build or a test is run again to learn what it says now, even if that turns out to be the same. */
const isFetch = (call: Call): boolean => isRepeatable(call) || (call.effect === "run" && fileNamesOf(call).length > 0)

function wasHidden({ resolved }: Projection, call: Call, index: number, moment: number): boolean {
  const isEarlier = (applied: SessionEdit | undefined) => applied !== undefined && wasActiveAt(applied, moment)
  if (isEarlier(resolved.stubs.get(call.key))) return true
  const covers = ({ first, last, applied }: PlacedRange) => first <= index && index <= last && isEarlier(applied)
  return resolved.isHidden(index) && resolved.ranges.some(covers)
}
