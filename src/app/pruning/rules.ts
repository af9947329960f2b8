import type { Context } from "../../core/context.ts"
import { totalFreed } from "../../core/edit.ts"
import { tipOf } from "../../core/entry.ts"
import type { Action } from "../../core/line.ts"
import type { Model } from "../../core/model.ts"
import { cacheRates, priceOf } from "../../core/price.ts"
import { protectionFor, stubbable } from "../../core/pruning/guards.ts"
import { MOST_IGNORED_NUDGES, type NudgePolicy, nudgeState, reminder } from "../../core/pruning/nudge.ts"
import { planTrim } from "../../core/pruning/trim.ts"
import { readsInHand, workingState } from "../../core/pruning/working-state.ts"
import { hasBoundThinking } from "../../core/thinking.ts"
import { isNearCompaction } from "../../core/usage.ts"
import type { ModelRequest } from "../ports.ts"
import type { Engine } from "./engine.ts"
import { pressureOn } from "./pressure.ts"

export const GAVE_UP = `The model ignored ${MOST_IGNORED_NUDGES} reminders to prune, so they have stopped. Use /prune or /crop to make room.`

/** A batch that is meant to hold off a compaction has to free this share of the ceiling. */
const RESCUE_SHARE = 0.1

/** Something that the plugin may do by itself before a request. */
export type Rule = (
  engine: Engine,
  request: ModelRequest,
  context: Context,
  model: Model | undefined,
) => Action | undefined

/** An edit in the middle of a turn would cost a model with bound thinking the reasoning that it is working from. */
function mustWait(request: ModelRequest, context: Context, { tokens, budget }: NudgePolicy): boolean {
  const isMidTurn = context.window.at(-1)?.kind === "step"
  return isMidTurn && !isNearCompaction(tokens, budget) && hasBoundThinking(request.model, context.window)
}

/** What earlier trims freed counts too, or each batch would switch the rule off until the budget was passed again. */
function hasPassedBudget({ edits, places }: Context, { tokens, budget }: NudgePolicy): boolean {
  let untrimmed = tokens
  for (const held of edits) {
    if (untrimmed >= budget.tokens) break
    if (held.active && held.line.type === "trim.applied" && places.reaches(held)) untrimmed += held.edit.freed
  }
  return untrimmed >= budget.tokens
}

const trim: Rule = ({ options, isProtected }, request, context, model) => {
  const { when, keepSteps } = options.strategies.trim
  if (when === "never") return undefined
  const pressure = pressureOn(context, model, options, isProtected)
  const { tokens, budget } = pressure
  if (when === "over-budget" && !hasPassedBudget(context, pressure)) return undefined
  if (mustWait(request, context, pressure)) return undefined

  const rescue = model?.compactsAt && isNearCompaction(tokens, budget) ? budget.ceiling * RESCUE_SHARE : undefined
  const canRecall = request.offered.recall
  const working = new Set([...workingState(context, budget.tokens), ...readsInHand(context, budget.tokens)])
  const canStub = stubbable(context, protectionFor(isProtected, canRecall), working)
  const canWait = !hasBoundThinking(request.model, context.window)
  const policy = { keepSteps, rates: cacheRates(model), canStub, canRecall, canWait, rescue }
  let edits = planTrim(context, policy)
  // A request that does not fit is refused, so then even the newer steps have to go.
  if (tokens - totalFreed(edits) > budget.window) edits = planTrim(context, { ...policy, keepSteps: 1, rescue: 1 })
  if (edits.length === 0) return undefined
  const { rewritten } = priceOf(context.sent, edits, model)
  return { type: "trim.applied", data: { sessionID: request.session, tip: tipOf(context.window), edits, rewritten } }
}

const nudge: Rule = ({ options, isProtected, keeper }, request, context, model) => {
  const pressure = pressureOn(context, model, options, protectionFor(isProtected, request.offered.recall))
  const state = nudgeState(context, pressure)
  if (state !== "acknowledge") {
    if (!request.offered.prune || options.pruneMode === "manual") return undefined
    if (state === "gave-up") keeper.tellOnce(request.session, GAVE_UP)
    if (state !== "due" || mustWait(request, context, pressure)) return undefined
  }
  const edits = [reminder(state, context, pressure)]
  return { type: "nudge.added", data: { sessionID: request.session, tip: tipOf(context.window), edits } }
}

/** In order: the model is nudged only if trimming was not enough. */
export const RULES: readonly Rule[] = [trim, nudge]
