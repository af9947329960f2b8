import {
  callsOf,
  memoized,
  orderOf,
  type Session,
  trimAccountOf,
  trimSaving,
  WindowIndex,
  whyTrimmed,
} from "../../core/index.ts"
import { wrap } from "../terminal/cells.ts"
import type { EditRow, ProseRow } from "./row.ts"

/** What an opened trim lists: why it was made, what it has saved, and each call that it still hides. */
export const trimRows = memoized((of: EditRow, session: Session, width: number): readonly ProseRow[] => {
  const { window, windowIndex, transcript } = session
  const base = { kind: "prose", order: of.order, of } as const
  const account = trimAccountOf(of.applied.line, session)
  const story = wrap(`${whyTrimmed(account, session)}\n${trimSaving(account, session)}`, width)
  // What a compaction has replaced since is no longer in the window.
  const stored = of.edits.every((applied) => windowIndex.reaches(applied)) ? undefined : new WindowIndex(transcript)
  const [entries, index] = stored ? [transcript, stored] : [window, windowIndex]

  const hidden = of.edits.flatMap((applied) => {
    const { edit } = applied
    const ends = edit.kind === "range" ? [edit.from, edit.to] : edit.kind === "stub" ? [edit.key, edit.key] : []
    const [first, last] = ends.map((key) => index.indexOf(key))
    if (first === undefined || last === undefined) return []
    return entries.slice(first, last + 1).flatMap((entry) => {
      if (entry.kind !== "step" || (edit.kind === "range" && edit.keep.includes(entry.key))) return []
      return callsOf([entry])
        .filter((call) => edit.kind !== "stub" || call.key === edit.key)
        .map((call) => ({
          applied,
          row: { kind: "call", id: call.key, order: orderOf(entry.key), entry, call } as const,
        }))
    })
  })
  return [
    ...story.map((text, place) => ({ ...base, id: `${of.id}:${place}`, text })),
    ...hidden
      .sort((a, b) => a.row.order - b.row.order)
      .map((hides) => ({ ...base, id: `${of.id}:${hides.row.id}`, text: "", hides })),
  ]
})
