import { type Entry, isStep, startsTurn } from "./transcript/entry.ts"

/** What a session that is not idle is doing. */
export type Activity = "running" | "needs permission" | "needs an answer"

export type RunState = Activity | "done" | "failed" | "stopped"

/** How a session's work stands, given its own messages. `undefined` before its first prompt. */
export function runState(own: readonly Entry[], activity: Activity | undefined): RunState | undefined {
  const last = own.findLast((entry) => isStep(entry) || startsTurn(entry))
  if (activity || !last) return activity
  if (isStep(last) && last.status === "failed") return "failed"
  // A turn that was stopped between two steps ends on a call.
  return isStep(last) && last.status === "done" && last.calls.length === 0 ? "done" : "stopped"
}
