import {
  type EditId,
  type Key,
  memoized,
  nextUndo,
  ofKind,
  type PlacedRange,
  partText,
  type Session,
  type SessionEdit,
  type TreeSnapshot,
  textTokens,
  type UserEntry,
  withoutParts,
} from "../../core/index.ts"
import { isBlock } from "./inserts.ts"
import { editRowOf, type HistoryRow, type Item, isHistory, storedTokens, subjectOf, textOf } from "./row.ts"
import { sessionIn } from "./sessions.ts"

/** The current session's edits that restoring this row would take back. */
export function editsOn({ row, scope }: Item): readonly SessionEdit[] {
  if (scope.side !== "path") return []
  if (row.kind === "prose" && row.hides) return row.hides.applied.active ? [row.hides.applied] : []
  if (!isHistory(row)) return editRowOf(row)?.edits.filter((applied) => applied.active) ?? []
  const { by } = visibilityOf(scope.session, row)
  return by ? [by] : []
}

/** What the undo key restores on this row. On a record or another note, it takes back the last action as usual. */
export const hidingEdit = (item: Item): SessionEdit | undefined =>
  editsOn(item).find(({ edit }) => edit.kind !== "note")

/** Whether a plain undo would take this edit back anyway, along with the rest of its action. */
export const isNextToUndo = ({ tree, id }: Session, applied: SessionEdit): boolean =>
  nextUndo(tree, id, () => false)?.line === applied.line

/** All of a row's text, as stored or as the model is sent it. */
export function wholeText(snapshot: TreeSnapshot, item: Item, asSent: boolean): string {
  const { row, scope } = subjectOf(item)
  if (row.kind === "branch") return sessionIn(snapshot, row.node.session).name
  if (!isHistory(row)) return editRowOf(row)?.applied.edit.text ?? ""
  const sent = asSent ? standIn(row, visibilityOf(scope.session, row)) : undefined
  if (row.kind === "part") return sent ?? partText(row.part)
  return sent ?? (row.kind === "call" ? row.call.output : textOf(row.entry))
}

/** What the model gets of a row. `by` is the edit that did it or, once compacted, the one that no longer matters. */
export interface Visibility {
  readonly state: "whole" | "stubbed" | "hidden" | "compacted" | "unsent"
  readonly by?: SessionEdit
  /** The words of a prompt that is sent without its paste. */
  readonly words?: string
}

/** By index in the window: the outermost range over it. */
const rangesOver = memoized(({ resolved }: Session) => {
  const over = new Map<number, PlacedRange>()
  for (const range of resolved.ranges) {
    if (range.absorbed) continue
    for (let index = range.first; index <= range.last; index++) if (!over.has(index)) over.set(index, range)
  }
  return over
})

const activeStubs = memoized(
  (edits: readonly SessionEdit[]) =>
    new Map(edits.filter(ofKind("stub")).flatMap((applied) => (applied.active ? [[applied.edit.key, applied]] : []))),
)

/** The range that keeps this message from the model, if one does. */
function hiddenBy(session: Session, key: Key): PlacedRange | undefined {
  if (session.resolved.ranges.length === 0) return undefined
  const index = session.windowIndex.indexOf(key) ?? -1
  return session.resolved.isHidden(index) ? rangesOver(session).get(index) : undefined
}

const absorbedRanges = memoized(
  ({ resolved }: Session) => new Set(resolved.ranges.flatMap(({ applied, absorbed }) => (absorbed ? applied.id : []))),
)

/** The block whose row stands for this message until it is opened. */
export function blockOver(session: Session, key: Key): EditId | undefined {
  const applied = hiddenBy(session, key)?.applied
  return applied && isBlock(applied.edit) ? applied.id : undefined
}

/** The wider block that has taken this one in. One that only overlaps it, or that flows around it, has not. */
export function blockAround(session: Session, applied: SessionEdit): EditId | undefined {
  const { edit } = applied
  return edit.kind === "range" && absorbedRanges(session).has(applied.id) ? blockOver(session, edit.from) : undefined
}

export function visibilityOf(session: Session, row: HistoryRow): Visibility {
  if (row.entry.kind === "copy") return { state: "unsent" }
  session.windowIndex.indexAll()
  if (session.windowIndex.isCompacted(row.id)) return { state: "compacted", by: activeStubs(session.edits).get(row.id) }
  const range = hiddenBy(session, row.id)
  if (range) return { state: "hidden", by: range.applied }
  if (row.entry.kind === "user") return partVisibility(session, row, row.entry)
  const stub = session.resolved.stubs.get(row.id)
  return stub ? { state: "stubbed", by: stub } : { state: "whole" }
}

function partVisibility({ resolved }: Session, row: HistoryRow, entry: UserEntry): Visibility {
  const place = row.kind === "part" && row.part.kind === "attachment" ? row.part.place : undefined
  const by = resolved.parts
    .get(entry.key)
    ?.find(({ edit }) => (typeof edit.of === "number" ? edit.of : undefined) === place)
  if (!by) return { state: "whole" }
  const isPrompt = row.kind === "message" && entry.author === "user"
  return isPrompt ? { state: "whole", words: withoutParts(entry, resolved.parts).text } : { state: "stubbed", by }
}

export function sentTokens(row: HistoryRow, { state, by }: Visibility): number {
  // The user may have cropped other lines than those that the row proposes.
  if (state === "stubbed" && by?.edit.kind === "part") return Math.max(0, storedTokens(row) - by.edit.freed)
  if (state === "stubbed") return textTokens(by?.edit.text ?? "")
  return state === "whole" ? storedTokens(row) : 0
}

/** What the model reads in place of a row, or `undefined` if it reads the row itself. */
export function standIn(row: HistoryRow, { state, by, words }: Visibility): string | undefined {
  if (state === "whole") return row.kind === "call" && row.call.cleared ? "(cleared by OpenCode)" : words
  if (state === "unsent") return "(never sent)"
  if (state === "compacted") return "(not sent: a compaction has replaced it)"
  const head = row.kind === "call" && by?.edit.kind === "stub" ? row.call.output.slice(0, by.edit.head ?? 0) : ""
  return head + (by?.edit.text ?? "")
}
