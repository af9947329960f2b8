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
