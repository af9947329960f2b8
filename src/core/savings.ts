import { isReminder } from "./edit.ts"
import type { Entry } from "./entry.ts"
import { HALF_A_MOMENT, momentOf } from "./key.ts"
import type { SessionEdit } from "./ledger.ts"
import type { Line } from "./line.ts"
import type { Model } from "./model.ts"
import { Places } from "./places.ts"
import { cacheRates } from "./price.ts"
import { countBelow } from "./sorted.ts"
import { countTags } from "./tags.ts"
import { hasUsage } from "./tokens.ts"

/** What the system note and the two tool definitions add to a request, rounded up. A test holds them to it. */
export const FIXED_OVERHEAD = 400
export const TAG_OVERHEAD = 3

/** What we add to a request that holds these messages. */
export const overheadOf = (sent: readonly Entry[]): number => FIXED_OVERHEAD + countTags(sent) * TAG_OVERHEAD

const hides = ({ edit }: SessionEdit) => edit.kind === "stub" || edit.kind === "range"

/** Tokens that the edits in force keep out of the next request, less our reminders and what pins bring back. */
export function hiddenTokens(window: readonly Entry[], edits: readonly SessionEdit[]): number {
  const places = new Places(window)
  const counted = edits.filter((held) => held.active && (held.edit.kind !== "note" || isReminder(held.edit)))
  return counted.reduce((sum, held) => sum + (places.reaches(held) ? held.edit.freed : 0), 0)
}

/** A session's account so far. Apart from `requests`, all are tokens. */
export interface Savings {
  readonly requests: number
  /** Summed over the requests. */
  readonly notSent: number
  /** Our note, tools, ids and reminders, summed over the requests. */
  readonly overhead: number
  readonly rewritten: number
  /** What is left, in tokens at the plain input price. Below zero until the edits have paid back. */
  readonly net: number
}

/** `own` are the session's own messages, since its parent has accounted for the rest. */
export function savingsOf(
  own: readonly Entry[],
  edits: readonly SessionEdit[],
  { model, assisted }: { model: Model | undefined; assisted: boolean },
): Savings {
  const requests: number[] = []
  let tags = 0
  let overhead = 0
  for (const entry of own) {
    if (entry.kind === "compaction" && entry.done) tags = 0
    if (hasUsage(entry)) {
      requests.push(momentOf(entry.key))
      if (assisted) overhead += FIXED_OVERHEAD + tags * TAG_OVERHEAD
    }
    tags += countTags([entry])
  }
  const compactions = own.filter((entry) => entry.kind === "compaction" && entry.done).map((entry) => entry.created)

  const madeBy = (moment: number) => countBelow(requests, moment + HALF_A_MOMENT)
  let notSent = 0
  const rewrites = new Map<Line, number>()
  for (const held of edits) {
    if (!hides(held) && !isReminder(held.edit)) continue
    const made = held.switches[0] ?? 0
    const moot = compactions.find((created) => created > made) ?? Number.POSITIVE_INFINITY
    held.switches.forEach((at, place) => {
      const until = Math.min(held.switches[place + 1] ?? moot, moot)
      const count = Math.max(0, madeBy(until) - madeBy(at))
      if (place % 2 === 0 && hides(held)) notSent += count * held.edit.freed
      else if (place % 2 === 0) overhead -= count * held.edit.freed
    })
    const breaks = held.switches.filter((at) => at >= (requests[0] ?? 0) && at < moot).length
    if ("rewritten" in held.line.data) {
      rewrites.set(held.line, Math.max(rewrites.get(held.line) ?? 0, breaks * held.line.data.rewritten))
    }
  }
  const rewritten = [...rewrites.values()].reduce((sum, tokens) => sum + tokens, 0)
  const { read, write } = cacheRates(model)
  return {
    requests: requests.length,
    notSent,
    overhead,
    rewritten,
    net: (notSent - overhead) * read - rewritten * (write - read),
  }
}
