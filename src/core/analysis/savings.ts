import { isReminder } from "../journal/edit.ts"
import type { JournalLine } from "../journal/line.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import type { Model } from "../model.ts"
import { countTags } from "../projection/tags.ts"
import type { Entry } from "../transcript/entry.ts"
import { countBelow, HALF_A_PLACE, orderOf } from "../transcript/key.ts"
import { hasUsage } from "../transcript/tokens.ts"
import { cacheRates } from "./price.ts"

/** What the system note and the two tool definitions add to a request, rounded up. A test holds them to it. */
export const FIXED_OVERHEAD = 400
export const TAG_OVERHEAD = 3

/** What we add to a request that holds these messages. */
export const overheadOf = (sent: readonly Entry[]): number => FIXED_OVERHEAD + countTags(sent) * TAG_OVERHEAD

const hides = ({ edit }: SessionEdit) => edit.kind === "stub" || edit.kind === "range"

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
      requests.push(orderOf(entry.key))
      if (assisted) overhead += FIXED_OVERHEAD + tags * TAG_OVERHEAD
    }
    tags += countTags([entry])
  }
  const compactions = own.filter((entry) => entry.kind === "compaction" && entry.done).map((entry) => entry.created)

  const madeBy = (order: number) => countBelow(requests, order + HALF_A_PLACE)
  let notSent = 0
  const rewrites = new Map<JournalLine, number>()
  for (const applied of edits) {
    if (!hides(applied) && !isReminder(applied.edit)) continue
    const made = applied.switches[0] ?? 0
    const moot = compactions.find((created) => created > made) ?? Number.POSITIVE_INFINITY
    applied.switches.forEach((at, place) => {
      const until = Math.min(applied.switches[place + 1] ?? moot, moot)
      const count = Math.max(0, madeBy(until) - madeBy(at))
      if (place % 2 === 0 && hides(applied)) notSent += count * applied.edit.freed
      else if (place % 2 === 0) overhead -= count * applied.edit.freed
    })
    const breaks = applied.switches.filter((at) => at >= (requests[0] ?? 0) && at < moot).length
    if ("rewritten" in applied.line.data) {
      rewrites.set(applied.line, Math.max(rewrites.get(applied.line) ?? 0, breaks * applied.line.data.rewritten))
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
