import { CacheState } from "../analysis/cache.ts"
import { priceAt } from "../analysis/price.ts"
import { isNearCompaction } from "../analysis/size.ts"
import { promptCost } from "../analysis/tariff.ts"
import { formatTokens } from "../format.ts"
import { type EditId, isReminder, type NoteEdit, noteEdit } from "../journal/edit.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import type { Session } from "../session.ts"
import { type Entry, isStep, startsTurn, tipOf } from "../transcript/entry.ts"
import { entryTokens, replyTokens, resultTokens } from "../transcript/tokens.ts"
import { pinnedAmong } from "./cuts.ts"
import { horizonOf } from "./forecast.ts"
import { protectionFor, restoredKeys } from "./protection.ts"
import { newestStepsFrom, proposeCuts, totalOf } from "./trim-cuts.ts"
import { workingState } from "./working-state.ts"

export const MOST_IGNORED_NUDGES = 3

/** Tokens that a model writes in a call to `prune`. */
const SUMMARY = 400

/** Where a session stands with its nudges. Only `due` and `acknowledge` add anything to the request. */
export type NudgeState =
  | "acknowledge"
  | "under-budget"
  | "waiting"
  | "gave-up"
  | "rules-suffice"
  | "nothing-to-prune"
  | "would-not-pay"
  | "due"

const isLooping = ({ window, options: { iterationNudgeThreshold: most } }: Session): boolean =>
  most > 0 && window.length - 1 - window.findLastIndex(startsTurn) >= most

const needsRoom = (session: Session): boolean => session.size.tokens >= session.budget.tokens || isLooping(session)

export function nudgeState(session: Session, canRecall = true, now = Date.now()): NudgeState {
  const { window, edits, windowIndex, options } = session
  const isNews = (applied: SessionEdit) => isReminder(applied.edit) || applied.line.type === "prune.applied"
  const news = edits.filter((applied) => isNews(applied) && windowIndex.indexOf(applied.line.data.tip) !== undefined)
  const latest = news.at(-1)
  if (latest?.line.type === "prune.applied" && latest.active) return "acknowledge"
  if (!needsRoom(session)) return "under-budget"

  const ignored = news.length - 1 - news.findLastIndex(({ edit }) => edit.kind !== "note" || edit.cause !== "nudge")
  const since = latest ? window.length - 1 - windowIndex.after(latest.line.data.tip) : Number.POSITIVE_INFINITY
  if (since < options.nudgeFrequency * 2 ** Math.max(0, ignored - 1)) return "waiting"
  if (ignored >= MOST_IGNORED_NUDGES) return "gave-up"
  return isLooping(session) ? "due" : worthOfPruning(session, canRecall, now)
}

/** A prune is worth only what it frees beyond the rules, and costs a request, a summary and the cache. */
function worthOfPruning(session: Session, canRecall: boolean, now: number): NudgeState {
  const { sent, budget, options, tariff } = session
  const { when, keepSteps } = options.strategies.trim
  const size = session.size.tokens
  // The rules spare the working set because the model needs it, which is no reason to ask for it.
  const byRule = when === "never" ? 0 : totalOf(proposeCuts(session, { keepSteps, canRecall, takesWorkingSet: true }))
  if (size - byRule < budget.tokens) return "rules-suffice"

  const prunable = sent.map(prunableTokens(session, canRecall))
  const upTo = (end: number) => prunable.slice(0, end).reduce((sum, tokens) => sum + tokens, 0)
  if (size - upTo(sent.length) >= budget.tokens) return "nothing-to-prune"

  // The newest steps are not finished work yet, and the rules will take them in their turn.
  const hasTime = when !== "never" && !isNearCompaction(size, budget)
  const freed = upTo(hasTime ? newestStepsFrom(sent, keepSteps) : sent.length) - SUMMARY
  const first = prunable.findIndex((tokens) => tokens > 0)
  const { cost, saving } = priceAt(new CacheState(session, tariff, now), size, first, freed)
  const gain = saving * (1 - byRule / Math.max(1, freed)) * horizonOf(session)
  const call = promptCost(tariff, size) + tariff.ratesAt(size).output * SUMMARY
  return freed > byRule && gain > cost + call ? "due" : "would-not-pay"
}

/** What a block could take out of each message. The newest step counts: the model can prune it in its next. */
function prunableTokens(session: Session, canRecall: boolean): (entry: Entry) => number {
  const isProtected = protectionFor(session.isProtected, canRecall)
  const kept = restoredKeys(session)
  for (const entry of pinnedAmong(session, session.sent)) kept.add(entry.key)
  for (const key of workingState(session, session.budget.tokens)) kept.add(key)
  const trimmed = new Set(
    session.resolved.ranges.flatMap(({ applied }) => (applied.edit.cause === "trim" ? applied.id : [])),
  )
  return (entry) => {
    if (kept.has(entry.key)) return 0
    if (!isStep(entry)) return entry.kind === "user" || trimmed.has(entry.key) ? entryTokens(entry) : 0
    const free = entry.calls.filter((call) => !isProtected(call) && !kept.has(call.key))
    return free.reduce(
      (sum, call) => sum + resultTokens(call),
      free.length === entry.calls.length ? replyTokens(entry) : 0,
    )
  }
}

/** The reminders that the model has seen, that no longer apply, and that can go without costing any more of the cache. */
export function outdatedReminders(session: Session, now: number): EditId[] {
  const { edits, windowIndex, window } = session
  const isSeen = ({ line }: SessionEdit) => (windowIndex.indexOf(line.data.tip) ?? window.length) < window.length - 1
  const reminders = edits.filter((applied) => applied.active && isReminder(applied.edit) && isSeen(applied))
  if (reminders.length === 0 || needsRoom(session)) return []
  const cache = new CacheState(session, session.tariff, now)
  return reminders.filter(({ edit }) => cache.heldFrom(cache.placeOf([edit])) === 0).map(({ id }) => id)
}

/** The figures are those of this moment. The note keeps them, so that later requests only grow. */
export function reminder(state: "due" | "acknowledge", { window, budget, size: { tokens } }: Session): NoteEdit {
  const share = Math.min(100, Math.round((tokens / budget.window) * 100))
  const fill = budget.isWindowKnown ? `${share}% of the ${formatTokens(budget.window)} window` : "the window is unknown"
  const figure = `~${formatTokens(tokens)} tokens at this point: ${fill}, against a budget of ${formatTokens(budget.tokens)}`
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
