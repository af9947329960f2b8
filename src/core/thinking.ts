import { startOf } from "./edit.ts"
import { momentOf } from "./key.ts"
import type { SessionEdit } from "./ledger.ts"
import type { Places } from "./places.ts"

/**
 * The steps whose signed thinking a provider with bound thinking would reject.
 * A step's thinking is good if every edit before it is as it was when the step was made:
 *
 *     made:     s1  s2 [crop s1] s3  s4 [undo] s5
 *     cropped:  s1  --           s3  s4
 *     undone:   s1  s2           --  --        s5
 */
export function staleThinking(places: Places, edits: readonly SessionEdit[]): Set<number> {
  const isIdle = ({ edit }: SessionEdit) => edit.kind === "pin" && edit.freed === 0 && !places.isCompacted(edit.key)
  const changes = edits
    .filter((held) => places.reaches(held) && !isIdle(held))
    .flatMap((held) => {
      const isPutBack = held.edit.kind === "pin" && places.isCompacted(held.edit.key)
      const start = isPutBack ? 0 : places.after(startOf(held.edit))
      // A step's results come after its thinking, and so does a note. A range takes its first step too.
      const from = held.edit.kind === "stub" || held.edit.kind === "note" ? start + 1 : start
      return periodsUnlikeNow(held).map((period) => ({ from, ...period }))
    })
    .sort((a, b) => b.from - a.from)

  const stale = new Set<number>()
  let open: Period[] = []
  places.entries.forEach((entry, index) => {
    for (let next = changes.at(-1); next && next.from <= index; next = changes.at(-1)) {
      open.push(next)
      changes.pop()
    }
    if (entry.kind !== "step" || !entry.signed || open.length === 0) return
    const made = momentOf(entry.key)
    if (open.some((period) => period.after < made && made <= period.until)) stale.add(index)
    else open = open.filter((period) => period.until > made)
  })
  return stale
}

interface Period {
  readonly after: number
  readonly until: number
}

function periodsUnlikeNow({ switches }: SessionEdit): Period[] {
  const periods: Period[] = []
  for (let end = switches.length - 1; end >= 0; end -= 2) {
    periods.push({ after: switches[end - 1] ?? Number.NEGATIVE_INFINITY, until: switches[end] ?? 0 })
  }
  return periods
}
