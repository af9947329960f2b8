import {
  type Action,
  type EditId,
  hasBoundThinking,
  isNearCompaction,
  MOST_IGNORED_NUDGES,
  nudgeState,
  outdatedReminders,
  planTrim,
  regrettedTrim,
  reminder,
  type Session,
  type SessionEdit,
  totalFreed,
} from "../core/index.ts"
import { lineBase } from "./app.ts"
import type { OfferedTools } from "./ports.ts"

export const GAVE_UP = `The model ignored ${MOST_IGNORED_NUDGES} nudges to prune, so they have stopped. Use /prune or /crop to make room.`

/** Something that the plugin may do by itself before a request. */
export type Rule = (session: Session, offered: OfferedTools, tell: (text: string) => void) => Action | undefined

/** An edit in the middle of a turn would cost a model with bound thinking the reasoning that it is working from. */
function mustWait({ window, size, budget, reading }: Session): boolean {
  const isMidTurn = window.at(-1)?.kind === "step"
  return isMidTurn && !isNearCompaction(size.tokens, budget) && hasBoundThinking(reading.model, window)
}

/** What was trimmed counts too, or each batch would switch it off until the budget was passed again. */
function hasPassedBudget({ size, budget, edits, windowIndex }: Session): boolean {
  const isTrim = (applied: SessionEdit) =>
    applied.active && applied.line.type === "trim.applied" && windowIndex.reaches(applied)
  if (size.tokens >= budget.tokens) return true
  return size.tokens + totalFreed(edits.filter(isTrim).map(({ edit }) => edit)) >= budget.tokens
}

const trim: Rule = (session, { recall }) => {
  const { when } = session.options.strategies.trim
  if (when === "never" || (when === "over-budget" && !hasPassedBudget(session)) || mustWait(session)) return undefined
  const canWait = !hasBoundThinking(session.reading.model, session.window)
  const batch = planTrim(session, { canRecall: recall, canWait, now: Date.now() })
  return batch && { type: "trim.applied", data: { ...lineBase(session), ...batch } }
}

const takeBack = (session: Session, targets: EditId[]): Action | undefined =>
  targets.length > 0 && !mustWait(session)
    ? { type: "edit.restored", data: { ...lineBase(session), targets } }
    : undefined

const backOff: Rule = (session) => takeBack(session, regrettedTrim(session))

const withdrawReminders: Rule = (session) => takeBack(session, outdatedReminders(session, Date.now()))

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
export const RULES: readonly Rule[] = [backOff, trim, withdrawReminders, nudge]
