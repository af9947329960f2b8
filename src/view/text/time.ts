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

const two = (number: number) => String(number).padStart(2, "0")

/** Local time, as `2026-09-01 15:20:37`. Written out because the first use of `Intl` would stall a key press. */
export function formatMoment(time: number): string {
  const date = new Date(time)
  const day = [date.getFullYear(), date.getMonth() + 1, date.getDate()].map(two).join("-")
  return `${day} ${[date.getHours(), date.getMinutes(), date.getSeconds()].map(two).join(":")}`
}
