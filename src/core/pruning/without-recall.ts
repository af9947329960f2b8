import { isRepeatable } from "../call.ts"
import { isByRule } from "../edit.ts"
import type { SessionEdit } from "../ledger.ts"
import type { Places } from "../places.ts"

const FETCH_AGAIN = "[trimmed; make this call again if you need its result]"

/**
 * A session's edits for an agent that cannot call `recall`, which may have taken over from one that could. Of what the
 * rules hid, it gets back all that it cannot fetch again.
 */
export function withoutRecall(places: Places, edits: readonly SessionEdit[]): SessionEdit[] {
  return edits.flatMap((held): SessionEdit[] => {
    const { edit } = held
    if (!isByRule(edit)) return [held]
    if (edit.kind !== "stub") return held.active ? [] : [held]
    const step = places.entries[places.indexOf(edit.key) ?? -1]
    const call = step?.kind === "step" ? step.calls.find(({ key }) => key === edit.key) : undefined
    return call && isRepeatable(call) ? [{ ...held, edit: { ...edit, text: FETCH_AGAIN } }] : []
  })
}
