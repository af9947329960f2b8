const FRESH_MS = 60_000

/** A stale value is served while the next one loads. A failure is never kept. */
export function cached<T>(load: () => Promise<T>): () => Promise<T> {
  let value: Promise<T> | undefined
  let loadedAt = 0
  return () => {
    if (value && Date.now() - loadedAt < FRESH_MS) return value
    loadedAt = Date.now()
    const stale = value
    const fresh = load()
    value ??= fresh
    fresh.then(
      () => {
        value = fresh
      },
      () => {
        value = stale
      },
    )
    return value
  }
}
