import type { ModelRef } from "../model.ts"
import type { Entry } from "./entry.ts"

export interface SessionInfo {
  readonly id: string
  readonly title: string
  readonly created: number
  /** When the host last changed it, which a new title does too. */
  readonly updated?: number
  readonly archived?: boolean
  /** The folder that it works in, on the server. */
  readonly directory?: string
  /** Set on a subagent's session, which is never a branch. */
  readonly parentID?: string
  /** The session that this one was forked from, where the host records it. */
  readonly forkOf?: string
  readonly model?: ModelRef
  /** Its own spend, without copied history, where the host totals it. */
  readonly cost?: number
  /** The host's id of the first message hidden by OpenCode's own undo, while that is pending. */
  readonly revertedFrom?: string
  /** Whatever is under `ctree` in the session's metadata. */
  readonly stamp?: unknown
}

/** What goes with every request beside the messages. Held in memory only. */
export interface PromptParts {
  /** The host's system prompt without our note, in as many pieces as the host tells apart. */
  readonly system: readonly { readonly name: string; readonly text: string }[]
  readonly tools: readonly { readonly name: string; readonly description: string; readonly schema: unknown }[]
}

/** A transcript without what OpenCode's own pending undo hides. */
export function withoutReverted(entries: readonly Entry[], session: SessionInfo | undefined): readonly Entry[] {
  const reverted = session?.revertedFrom ? entries.findIndex((entry) => entry.id === session.revertedFrom) : -1
  return reverted < 0 ? entries : entries.slice(0, reverted)
}
