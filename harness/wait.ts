/** Polls until `probe` gives something truthy and returns it. `failure` says what was awaited when time runs out. */
export async function until<T>(
  probe: () => T | Promise<T>,
  failure: string | (() => string) = () => `Still false: ${probe}`,
  timeoutMs = 40_000,
): Promise<NonNullable<Exclude<T, false>>> {
  const deadline = Date.now() + timeoutMs
  for (;;) {
    const value = await probe()
    if (value) return value as NonNullable<Exclude<T, false>>
    if (Date.now() > deadline)
      throw new Error(`Timed out after ${timeoutMs} ms. ${typeof failure === "string" ? failure : failure()}`)
    await Bun.sleep(15)
  }
}
