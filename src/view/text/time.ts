const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
] as const

/** `21ms`, `1.2s`, `14m`, `3h`. */
export function formatDuration(ms: number): string {
  const [name, size] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1]
  const count = Math.max(0, ms) / size
  return `${Number(count.toFixed(count < 10 && size > 1 ? 1 : 0))}${name}`
}
