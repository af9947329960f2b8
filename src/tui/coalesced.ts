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
