import {
  type Action,
  cacheRates,
  hasBoundThinking,
  isNearCompaction,
  MOST_IGNORED_NUDGES,
  nudgeState,
  planTrim,
  priceOf,
  protectionFor,
  readsInHand,
  reminder,
  type Session,
  type SessionEdit,
  stubbable,
  totalFreed,
  workingState,
} from "../core/index.ts"
import { lineBase } from "./app.ts"
import type { OfferedTools } from "./ports.ts"

export const GAVE_UP = `The model ignored ${MOST_IGNORED_NUDGES} reminders to prune, so they have stopped. Use /prune or /crop to make room.`

/** A batch that is meant to hold off a compaction has to free this share of the ceiling. */
const RESCUE_SHARE = 0.1

/** Something that the plugin may do by itself before a request. */
export type Rule = (session: Session, offered: OfferedTools, tell: (text: string) => void) => Action | undefined

/** An edit in the middle of a turn would cost a model with bound thinking the reasoning that it is working from. */
function mustWait({ window, size, budget, reading }: Session): boolean {
  const isMidTurn = window.at(-1)?.kind === "step"
  return isMidTurn && !isNearCompaction(size.tokens, budget) && hasBoundThinking(reading.model, window)
}

/** What is hidden counts too, or each batch would switch the rule off until the budget was passed again. */
function hasPassedBudget(session: Session): boolean {
  const { size, budget, edits, windowIndex } = session
  const isTrim = (applied: SessionEdit) =>
    applied.active && applied.line.type === "trim.applied" && windowIndex.reaches(applied)
  return size.tokens + (edits.some(isTrim) ? session.hidden : 0) >= budget.tokens
}

const trim: Rule = (session, { recall: canRecall }) => {
  const { when, keepSteps } = session.options.strategies.trim
  if (when === "never" || (when === "over-budget" && !hasPassedBudget(session)) || mustWait(session)) return undefined

  const { size, budget, model } = session
  const rescue = model?.compactsAt && isNearCompaction(size.tokens, budget) ? budget.ceiling * RESCUE_SHARE : undefined
  const working = new Set([...workingState(session, budget.tokens), ...readsInHand(session, budget.tokens)])
  const canStub = stubbable(session, protectionFor(session.isProtected, canRecall), working)
  const canWait = !hasBoundThinking(session.reading.model, session.window)
  const policy = { keepSteps, rates: cacheRates(model), canStub, canRecall, canWait, rescue }
  let edits = planTrim(session, policy)
  // A request that does not fit is refused, so then even the newer steps have to go.
  if (size.tokens - totalFreed(edits) > budget.window) edits = planTrim(session, { ...policy, keepSteps: 1, rescue: 1 })
  if (edits.length === 0) return undefined
  const { rewritten } = priceOf(session.sent, edits, model)
  return { type: "trim.applied", data: { ...lineBase(session), edits, rewritten } }
}

const nudge: Rule = (session, offered, tell) => {
  const state = nudgeState(session, offered.recall)
  if (state !== "acknowledge") {
    if (!offered.prune || session.options.pruneMode === "manual") return undefined
    if (state === "gave-up") tell(GAVE_UP)
    if (state !== "due" || mustWait(session)) return undefined
  }
  return { type: "nudge.added", data: { ...lineBase(session), edits: [reminder(state, session)] } }
}

/** In order: the model is nudged only if trimming was not enough. */
export const RULES: readonly Rule[] = [trim, nudge]
