import { type Entry, isStep, windowOf } from "./entry.ts"
import { type Layout, layOut } from "./layout.ts"
import type { SessionEdit } from "./ledger.ts"
import type { ModelRef } from "./model.ts"
import { Places } from "./places.ts"
import { type ProjectionOptions, project } from "./projection.ts"
import { fixedTokens } from "./usage.ts"

/** A window and its edits, with what follows from them worked out once, when first asked for. */
export class Context {
  readonly places: Places
  private laidOut: Layout | undefined
  private projected: readonly Entry[] | undefined
  private transcript: readonly Entry[] = []

  constructor(
    readonly window: readonly Entry[],
    readonly edits: readonly SessionEdit[],
    private readonly options: Omit<ProjectionOptions, "places"> = {},
  ) {
    this.places = new Places(window)
  }

  static of(transcript: readonly Entry[], edits: readonly SessionEdit[]): Context {
    const context = new Context(windowOf(transcript), edits)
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

  /** The system prompt and the tools. Right after a compaction, only the history before it can tell their size. */
  get fixed(): number {
    return fixedTokens(this.window) || fixedTokens(this.transcript)
  }

  /** The model that answered last, which right after a compaction was before the window. */
  get model(): ModelRef | undefined {
    return (this.window.findLast(isStep) ?? this.transcript.findLast(isStep))?.model
  }
}
