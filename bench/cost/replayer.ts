/** What the replay through the real V2 and the simulated one have in common. */
import { MODELS, type Model, type ModelName } from "../../harness/provider/models.ts"
import type { Account } from "./account.ts"
import type { Actor, PlayedStep } from "./actor.ts"

/** The system prompt and the tools of a usual set-up, without the plugin's. */
export const FIXED_TOKENS = 15_000

/** What the model answers to a compaction: 1,500 tokens under a heading that V2 insists on. */
export const SUMMARY = `## Objective\n${"- What was asked, what was done, and what is left to do now.\n".repeat(98)}`

export interface PluginSetup {
  /** A checkout of the plugin, with its dependencies installed. */
  readonly folder: string
  readonly options: Record<string, unknown>
}

export interface Replayer extends AsyncDisposable {
  /** Plays a new session. Each model needs a replay of its own, since the plugin decides by route and prices. */
  play(actor: Actor, model: ModelName): Promise<Account>
}

/** A model that must have its reasoning back always has some. */
export function reasoningOf(step: PlayedStep, model: ModelName): string {
  const { reasoningBack }: Model = MODELS[model]
  return step.reasoning || (reasoningBack ? "Next." : "")
}
