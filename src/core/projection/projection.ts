import { type ContextSize, contextSize, fixedTokens, hiddenTokens } from "../analysis/size.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import type { Entry } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { type ProjectionOptions, project } from "./project.ts"
import { type ResolvedEdits, resolveEdits } from "./resolve.ts"
import { WindowIndex } from "./window-index.ts"

/** Who reads a window, and when. */
export type Reading = Omit<ProjectionOptions, "windowIndex">

/**
 * A window and its edits, with what the model reads in its place. The window is what OpenCode would send by itself:
 * the messages from the last compaction on. Every figure comes from comparing the two, and none from adding up what
 * single edits freed when they were made, since edits can overlap.
 */
export class Projection {
  readonly windowIndex: WindowIndex
  private known: { resolved?: ResolvedEdits; sent?: readonly Entry[]; size?: ContextSize; hidden?: number } = {}

  constructor(
    readonly window: readonly Entry[],
    readonly edits: readonly SessionEdit[],
    readonly reading: Reading = {},
  ) {
    this.windowIndex = new WindowIndex(window)
  }

  get resolved(): ResolvedEdits {
    this.known.resolved ??= resolveEdits(this.windowIndex, this.edits)
    return this.known.resolved
  }

  /** Whether a range keeps this message, or this result's step, from the model. */
  hides(key: Key): boolean {
    return this.resolved.isHidden(this.windowIndex.indexOf(key) ?? -1)
  }

  /** What the model reads. By default, as it will stand before the next user message. */
  get sent(): readonly Entry[] {
    this.known.sent ??= project(this.window, this.edits, { ...this.reading, windowIndex: this.windowIndex })
    return this.known.sent
  }

  /** Of the next request. */
  get size(): ContextSize {
    this.known.size ??= contextSize(this)
    return this.known.size
  }

  /** Tokens that the edits keep out of the next request: the window, less what is sent in its place. */
  get hidden(): number {
    this.known.hidden ??= hiddenTokens(this)
    return this.known.hidden
  }

  /** Tokens of the system prompt and the tools, or zero while nothing tells. */
  get fixed(): number {
    return fixedTokens(this.window) || (this.reading.past?.fixed ?? 0)
  }
}
