import QuickLRU from "quick-lru"
import type { Context } from "../../core/context.ts"
import type { Model } from "../../core/model.ts"
import type { CallTest } from "../../core/pruning/guards.ts"
import type { NudgePolicy } from "../../core/pruning/nudge.ts"
import { budgetFor, contextSize } from "../../core/usage.ts"
import type { Options } from "../options.ts"
import type { Host } from "../ports.ts"

const lastFixed = new WeakMap<Host, QuickLRU<string, number>>()

/**
 * The size of the system prompt and the tools, or zero if it is unknown. Right after a compaction no step has reported
 * it, and a request holds none of the history that could tell, so the last figure stands in.
 */
export function fixedSize(host: Host, session: string, context: Context): number {
  const sizes = lastFixed.get(host) ?? new QuickLRU({ maxSize: 1000 })
  lastFixed.set(host, sizes)
  const fixed = context.fixed || (sizes.get(session) ?? 0)
  sizes.set(session, fixed)
  return fixed
}

/** How full a session is, and the options that say what to do about it. The rules and the status both ask here. */
export function pressureOn(
  { host, options, isProtected }: { host: Host; options: Options; isProtected: CallTest },
  session: string,
  context: Context,
  model: Model | undefined,
): NudgePolicy & { readonly estimated: boolean } {
  return {
    ...contextSize(context.window, context.edits, fixedSize(host, session, context)),
    budget: budgetFor(options.maxContextLimit, model),
    frequency: options.nudgeFrequency,
    iterationThreshold: options.iterationNudgeThreshold,
    isProtected,
  }
}
