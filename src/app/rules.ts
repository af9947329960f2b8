import {
  type Action,
  hasBoundThinking,
  isNearCompaction,
  MOST_IGNORED_NUDGES,
  nudgeState,
  planTrim,
  reminder,
  type Session,
  type SessionEdit,
} from "../core/index.ts"
import { lineBase } from "./app.ts"
import type { OfferedTools } from "./ports.ts"

export const GAVE_UP = `The model ignored ${MOST_IGNORED_NUDGES} reminders to prune, so they have stopped. Use /prune or /crop to make room.`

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

const trim: Rule = (session, { recall }) => {
  const { when } = session.options.strategies.trim
  if (when === "never" || (when === "over-budget" && !hasPassedBudget(session)) || mustWait(session)) return undefined
  const batch = planTrim(session, recall, Date.now())
  return batch && { type: "trim.applied", data: { ...lineBase(session), ...batch } }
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
