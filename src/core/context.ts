import { compactionsBefore, picked } from "./compaction.ts"
import { type Entry, isStep, windowOf } from "./entry.ts"
import { type Layout, layOut } from "./layout.ts"
import type { SessionEdit } from "./ledger.ts"
import type { Line } from "./line.ts"
import type { ModelRef } from "./model.ts"
import { Places } from "./places.ts"
import { type ProjectionOptions, project } from "./projection.ts"
import { type ContextSize, contextSize, fixedTokens } from "./usage.ts"

/** A window and its edits, with what follows from them worked out once, when first asked for. */
export class Context {
  readonly places: Places
  private laidOut: Layout | undefined
  private projected: readonly Entry[] | undefined
  private sized: ContextSize | undefined
  private transcript: readonly Entry[] = []

  constructor(
    readonly window: readonly Entry[],
    readonly edits: readonly SessionEdit[],
    readonly options: Omit<ProjectionOptions, "places"> = {},
  ) {
    this.places = new Places(window)
  }

  static of(transcript: readonly Entry[], edits: readonly SessionEdit[], lines: readonly Line[] = []): Context {
    const window = windowOf(transcript)
    const prepared = compactionsBefore(window, lines).at(-1)?.data
    const past = prepared && { ...prepared, entries: picked(transcript, new Set(prepared.kept)) }
    const context = new Context(window, edits, { past })
    context.transcript = transcript
    return context
  }

  get layout(): Layout {
    this.laidOut ??= layOut(this.places, this.edits)
    return this.laidOut
  }

  /** What the model reads. By default, as it will stand before the next user message. */
  get sent(): readonly Entry[] {
    this.projected ??= project(this.window, this.edits, { ...this.options, places: this.places })
    return this.projected
  }

  get size(): ContextSize {
    this.sized ??= contextSize(this)
    return this.sized
  }

  /** The system prompt and the tools. Right after a compaction, only the history before it can tell their size. */
  get fixed(): number {
    return fixedTokens(this.window) || this.options.past?.fixed || fixedTokens(this.transcript)
  }

  /** The model that answered last, which right after a compaction was before the window. */
  get model(): ModelRef | undefined {
    return (this.window.findLast(isStep) ?? this.transcript.findLast(isStep))?.model
  }
}
