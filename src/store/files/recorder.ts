import { setTimeout } from "node:timers/promises"
import { capture, mayHoldWritesSince } from "./capture.ts"
import type { Project } from "./project.ts"
import { appendCapture, newID } from "./records.ts"
import type { Capture } from "./timeline.ts"

/** Why a capture is made, and in which tree's log it goes. */
export type Occasion = { readonly tree: string } & (
  | { readonly kind: "start" | "end"; readonly session: string; readonly turn: string; readonly foreign?: boolean }
  | { readonly kind: "adopt"; readonly sessions: readonly string[] }
)

interface Request {
  readonly occasion: Occasion
  /** When a tool was first let through while this request was waiting. */
  writesFrom?: number
}

/** Makes captures beside the turns. Requests that arrive before a capture has begun share it. */
export class Recorder {
  private readonly unfinished = new Map<Request[], Promise<void>>()
  private waiting?: Request[]

  /** `run` gives a task the project under its lock, and never rejects. */
  constructor(private readonly run: (task: (project: Project) => Promise<void>) => Promise<void>) {}

  async record(occasion: Occasion): Promise<void> {
    const batch = this.waiting ?? this.enqueue()
    batch.push({ occasion })
    await this.unfinished.get(batch)
  }

  async beforeWrite(waitMs: number): Promise<void> {
    const isWorthWaiting = [...this.unfinished.keys()].flat().some(({ writesFrom }) => writesFrom === undefined)
    if (waitMs > 0 && isWorthWaiting)
      await Promise.race([Promise.all(this.unfinished.values()), setTimeout(waitMs, undefined, { ref: false })])
    for (const request of [...this.unfinished.keys()].flat()) request.writesFrom ??= Date.now()
  }

  private enqueue(): Request[] {
    const batch: Request[] = []
    const close = () => {
      if (this.waiting === batch) this.waiting = undefined
    }
    this.waiting = batch
    const done = this.run(async (project) => {
      close()
      const captured = await capture(project)
      const seen = { folder: project.root, state: captured.state, head: captured.head }
      for (const { occasion, writesFrom } of batch) {
        const { tree, ...reason } = occasion
        const raced = writesFrom !== undefined && (await mayHoldWritesSince(project, captured, writesFrom))
        const line: Capture = { id: newID(), ...reason, ...seen, ...(raced && { raced }) }
        if (!raced || reason.kind !== "adopt") appendCapture(project, tree, line)
      }
    })
    const finish = () => {
      close()
      this.unfinished.delete(batch)
    }
    this.unfinished.set(batch, done.finally(finish))
    return batch
  }
}
