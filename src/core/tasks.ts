import { setTimeout } from "node:timers/promises"
import { quietly } from "./failure.ts"

const POLL_MS = 20

/** Runs `task` for each call, but never twice at once: calls made meanwhile share one more run. */
export function coalesced(task: () => Promise<void>, onError: (error: unknown) => void): () => void {
  let state: "idle" | "running" | "again" = "idle"
  const run = () => {
    if (state !== "idle") {
      state = "again"
      return
    }
    state = "running"
    void task()
      .catch(onError)
      .finally(() => {
        const again = state === "again"
        state = "idle"
        if (again) run()
      })
  }
  return run
}

/** Runs tasks with the same key one after another. One that fails does not hold up the next. */
export function taskQueue(): <T>(key: string, task: () => Promise<T>) => Promise<T> {
  const newest = new Map<string, Promise<unknown>>()
  return (key, task) => {
    const run = newest.get(key)?.then(task, task) ?? task()
    newest.set(key, run)
    return run.finally(() => newest.get(key) === run && newest.delete(key))
  }
}

/** Asks until the answer is yes, or gives false once `patienceMs` have passed. */
export async function waitUntil(isDone: () => boolean | Promise<boolean>, patienceMs: number): Promise<boolean> {
  const deadline = Date.now() + patienceMs
  while (!(await isDone())) {
    if (Date.now() > deadline) return false
    await setTimeout(POLL_MS)
  }
  return true
}

/** One function that ends all of these subscriptions. */
export const stopTogether =
  (...stops: readonly ((() => void) | undefined)[]) =>
  (): void => {
    for (const stop of stops) stop?.()
  }

export class Listeners<Event> {
  private readonly all = new Set<(event: Event) => void>()

  /** Returns a function that removes it. */
  readonly add = (listener: (event: Event) => void): (() => void) => {
    this.all.add(listener)
    return () => void this.all.delete(listener)
  }

  /** A listener that throws stops neither the others nor the sender. */
  readonly emit = (event: Event): void => {
    for (const listener of this.all) quietly(() => listener(event))
  }
}
