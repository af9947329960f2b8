import { isByRule } from "../journal/edit.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import { isRepeatable } from "../transcript/call.ts"
import type { WindowIndex } from "./window-index.ts"

const FETCH_AGAIN = "[trimmed; make this call again if you need its result]"

/**
 * A session's edits for an agent that cannot call `recall`, which may have taken over from one that could. Of what the
 * rules hid, it gets back all that it cannot fetch again.
 */
export function withoutRecall(windowIndex: WindowIndex, edits: readonly SessionEdit[]): SessionEdit[] {
  return edits.flatMap((applied): SessionEdit[] => {
    const { edit } = applied
    if (!isByRule(edit)) return [applied]
    if (edit.kind !== "stub") return applied.active ? [] : [applied]
    const step = windowIndex.entryOf(edit.key)
    const call = step?.kind === "step" ? step.calls.find(({ key }) => key === edit.key) : undefined
    return call && isRepeatable(call) ? [{ ...applied, edit: { ...edit, text: FETCH_AGAIN } }] : []
  })
}
