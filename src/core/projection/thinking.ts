import { type Edit, startOf } from "../journal/edit.ts"
import { currentVersionOf, type SessionEdit } from "../journal/session-journal.ts"
import { bindsThinking, type ThinkingModel } from "../model.ts"
import { type Entry, isSigned } from "../transcript/entry.ts"
import { entryKey, orderOf } from "../transcript/key.ts"
import type { WindowIndex } from "./window-index.ts"

/** Whether an edit to this window can make some of its thinking invalid for this model. */
export const hasBoundThinking = (model: ThinkingModel | undefined, window: readonly Entry[]): boolean =>
  model !== undefined && bindsThinking(model) && window.some(isSigned)

/**
 * The steps whose signed thinking a provider with bound thinking would reject.
 * A step's thinking is good if every edit before it is as it was when the step was made:
 *
 *     made:     s1  s2 [crop s1] s3  s4 [undo] s5
 *     cropped:  s1  --           s3  s4
 *     undone:   s1  s2           --  --        s5
 */
export function staleThinking(windowIndex: WindowIndex, edits: readonly SessionEdit[]): Set<number> {
  const live = edits.filter((applied) => windowIndex.reaches(applied))
  const changes = live
    .flatMap((applied) => {
      const from = firstChanged(windowIndex, applied.edit, live)
      return from === undefined ? [] : periodsUnlikeNow(applied).map((period) => ({ from, ...period }))
    })
    .sort((a, b) => b.from - a.from)

  const stale = new Set<number>()
  let open: Period[] = []
  windowIndex.entries.forEach((entry, index) => {
    for (let next = changes.at(-1); next && next.from <= index; next = changes.at(-1)) {
      open.push(next)
      changes.pop()
    }
    if (entry.kind !== "step" || !entry.signed || open.length === 0) return
    const made = orderOf(entry.key)
    if (open.some((period) => period.after < made && made <= period.until)) stale.add(index)
    else open = open.filter((period) => period.until > made)
  })
  return stale
}

/** The index of the first message whose thinking comes after what the edit changes, if it changes anything. */
function firstChanged(windowIndex: WindowIndex, edit: Edit, live: readonly SessionEdit[]): number | undefined {
  // A step's results come after its thinking, and so does a note. A range takes its first step too.
  if (edit.kind !== "pin") return windowIndex.after(startOf(edit)) + (edit.kind === "range" ? 0 : 1)
  if (windowIndex.isCompacted(edit.key)) return 0
  const block = edit.block ? currentVersionOf(live, edit.block) : undefined
  if (block) return windowIndex.after(startOf(block.edit))
  const index = windowIndex.after(edit.key)
  const wouldHide = ({ active, edit: other }: SessionEdit) => {
    if (!active || other.kind !== "range")
      return active && (other.kind === "stub" || other.kind === "part") && other.key === edit.key
    const span = windowIndex.spanOf(other)
    return span && span.first <= index && index <= span.last && !other.keep.includes(entryKey(edit.key))
  }
  return live.some(wouldHide) ? index : undefined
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
