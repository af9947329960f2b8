/**
 * Names a message by what a fork keeps: created time, role and a tie number, as in `1788300000000a0`.
 * A result adds its place among the step's calls, as in `1788300000000a0.2`.
 * Host ids will not do, since forks re-make them and providers reuse call ids.
 */
export type Key = string

/** User, assistant, compaction, or a message that we posted. */
export type KeyRole = "u" | "a" | "c" | "n"

/** Returns a function that keys the messages of one session, to be called in stored order. */
export function keyMaker(): (created: number, role: KeyRole) => Key {
  let time = -1
  let roles = ""
  return (created, role) => {
    if (created !== time) {
      time = created
      roles = role
      return `${created}${role}0`
    }
    roles += role
    return `${created}${role}${roles.split(role).length - 2}`
  }
}

export const resultKey = (step: Key, place: number): Key => `${step}.${place}`

/** The message that a key names or, for a result, the step that holds it. */
export function entryKey(key: Key): Key {
  const dot = key.indexOf(".")
  return dot < 0 ? key : key.slice(0, dot)
}

const ORDER_WITHIN_A_MILLISECOND: Record<string, number> = { u: 0, a: 0.25, c: 0.5, n: 0.75 }

/** Less than the step between any two moments, to place something just before or just after a message. */
export const HALF_A_PLACE = 1 / 2048

/** Orders keys without their transcript. `null`, the point before the first message, comes first. */
export function orderOf(key: Key | null): number {
  if (key === null) return -1
  const roleAt = key.search(/\D/)
  const tie = Math.min(Number.parseInt(key.slice(roleAt + 1), 10), 255)
  return Number(key.slice(0, roleAt)) + (ORDER_WITHIN_A_MILLISECOND[key.charAt(roleAt)] ?? 0) + tie / 1024
}

/** How many items of a sorted list come before `limit`, by binary search. */
export function countBelow<Item>(
  sorted: readonly Item[],
  limit: number,
  placeOf: (item: Item) => number = Number,
): number {
  let low = 0
  let high = sorted.length
  while (low < high) {
    const middle = (low + high) >> 1
    if (placeOf(sorted[middle] as Item) < limit) low = middle + 1
    else high = middle
  }
  return low
}
