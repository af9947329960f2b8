import type { Context } from "../../core/context.ts"
import type { Model } from "../../core/model.ts"
import type { CallTest } from "../../core/pruning/guards.ts"
import type { NudgePolicy } from "../../core/pruning/nudge.ts"
import { budgetFor } from "../../core/usage.ts"
import type { Options } from "../options.ts"

/** How full a session is, and the options that say what to do about it. */
export function pressureOn(
  context: Context,
  model: Model | undefined,
  options: Options,
  isProtected: CallTest,
): NudgePolicy {
  return {
    tokens: context.size.tokens,
    budget: budgetFor(options.maxContextLimit, model),
    frequency: options.nudgeFrequency,
    iterationThreshold: options.iterationNudgeThreshold,
    isProtected,
  }
}
