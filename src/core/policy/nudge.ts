import { formatTokens } from "../format.ts"
import { isReminder, type NoteEdit, noteEdit } from "../journal/edit.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import type { Session } from "../session.ts"
import { type Entry, isStep, startsTurn, tipOf } from "../transcript/entry.ts"
import { entryTokens, replyTokens, resultTokens } from "../transcript/tokens.ts"
import { pinnedAmong } from "./cuts.ts"
import { protectionFor, restoredKeys } from "./protection.ts"
import { workingState } from "./working-state.ts"

export const MOST_IGNORED_NUDGES = 3

/** Where a session stands with its nudges. Only `due` and `acknowledge` add anything to the request. */
export type NudgeState = "acknowledge" | "under-budget" | "waiting" | "gave-up" | "nothing-to-prune" | "due"

export function nudgeState(session: Session, canRecall = true): NudgeState {
  const { window, edits, windowIndex, budget, options } = session
  const { tokens } = session.size
  const isNews = (applied: SessionEdit) => isReminder(applied.edit) || applied.line.type === "prune.applied"
  const news = edits.filter((applied) => isNews(applied) && windowIndex.indexOf(applied.line.data.tip) !== undefined)
  const latest = news.at(-1)
  if (latest?.line.type === "prune.applied" && latest.active) return "acknowledge"

  const sinceUser = window.length - 1 - window.findLastIndex(startsTurn)
  const isLooping = options.iterationNudgeThreshold > 0 && sinceUser >= options.iterationNudgeThreshold
  if (tokens < budget.tokens && !isLooping) return "under-budget"

  const ignored = news.length - 1 - news.findLastIndex(({ edit }) => edit.kind !== "note" || edit.cause !== "nudge")
  const since = latest ? window.length - 1 - windowIndex.after(latest.line.data.tip) : Number.POSITIVE_INFINITY
  if (since < options.nudgeFrequency * 2 ** Math.max(0, ignored - 1)) return "waiting"
  if (ignored >= MOST_IGNORED_NUDGES) return "gave-up"
  return isLooping || tokens - prunableTokens(session, canRecall) < budget.tokens ? "due" : "nothing-to-prune"
}

/** What a block over the whole window could take out. The newest step counts: the model can prune it in its next. */
function prunableTokens(session: Session, canRecall: boolean): number {
  const isProtected = protectionFor(session.isProtected, canRecall)
  const kept = restoredKeys(session)
  for (const entry of pinnedAmong(session, session.sent)) kept.add(entry.key)
  for (const key of workingState(session, session.budget.tokens)) kept.add(key)
  const prunable = (entry: Entry) => {
    if (kept.has(entry.key)) return 0
    if (!isStep(entry)) return entry.kind === "user" ? entryTokens(entry) : 0
    const free = entry.calls.filter((call) => !isProtected(call) && !kept.has(call.key))
    return free.reduce(
      (sum, call) => sum + resultTokens(call),
      free.length === entry.calls.length ? replyTokens(entry) : 0,
    )
  }
  return session.sent.reduce((sum, entry) => sum + prunable(entry), 0)
}

/** The figures are those of this moment. The note keeps them, so that later requests only grow. */
export function reminder(state: "due" | "acknowledge", { window, budget, size: { tokens } }: Session): NoteEdit {
  const share = Math.min(100, Math.round((tokens / budget.window) * 100))
  const figure = `~${formatTokens(tokens)} tokens at this point: ${share}% of the ${formatTokens(budget.window)} window, against a budget of ${formatTokens(budget.tokens)}`
  const isOver = tokens >= budget.tokens
  if (state === "acknowledge") {
    const verdict = isOver ? "Prune again only if more work is finished." : "No further pruning is needed."
    return noteEdit("acknowledgement", tipOf(window), `[Context note: the prune is applied. ${figure}. ${verdict}]`)
  }
  const reason = isOver ? figure : `many steps since the user last wrote; ${figure}`
  return noteEdit(
    "nudge",
    tipOf(window),
    `[Context reminder: ${reason}. Call prune on work that is finished, then carry on with the task.]`,
  )
}
