import type { Context } from "../../core/context.ts"
import type { EditId } from "../../core/edit.ts"
import type { Key } from "../../core/key.ts"
import type { PlacedRange } from "../../core/layout.ts"
import { ofKind, type SessionEdit } from "../../core/ledger.ts"
import { textTokens } from "../../core/tokens.ts"
import { derived } from "./derived.ts"
import { isBlock } from "./edit-rows.ts"
import { type HistoryRow, storedTokens } from "./row.ts"

/** What the model gets of a row. `by` is the edit that did it or, once compacted, the one that no longer matters. */
export interface Standing {
  readonly state: "whole" | "stubbed" | "hidden" | "compacted" | "unsent"
  readonly by?: SessionEdit
}

/** By index in the window: the outermost range over it. */
const rangesOver = derived(({ layout }: Context) => {
  const over = new Map<number, PlacedRange>()
  for (const range of layout.ranges) {
    if (range.absorbed) continue
    for (let index = range.first; index <= range.last; index++) if (!over.has(index)) over.set(index, range)
  }
  return over
})

const activeStubs = derived(
  (edits: readonly SessionEdit[]) =>
    new Map(edits.filter(ofKind("stub")).flatMap((held) => (held.active ? [[held.edit.key, held]] : []))),
)

/** The range that keeps this message from the model, if one does. */
function hiddenBy(context: Context, key: Key): PlacedRange | undefined {
  if (context.layout.ranges.length === 0) return undefined
  const index = context.places.indexOf(key) ?? -1
  return context.layout.isHidden(index) ? rangesOver(context).get(index) : undefined
}

const absorbedRanges = derived(
  ({ layout }: Context) => new Set(layout.ranges.flatMap(({ held, absorbed }) => (absorbed ? held.id : []))),
)

/** The block whose row stands for this message until it is opened. */
export function blockOver(context: Context, key: Key): EditId | undefined {
  const held = hiddenBy(context, key)?.held
  return held && isBlock(held.edit) ? held.id : undefined
}

/** The wider block that has taken this one in. One that only overlaps it, or that flows around it, has not. */
export function blockAround(context: Context, held: SessionEdit): EditId | undefined {
  const { edit } = held
  return edit.kind === "range" && absorbedRanges(context).has(held.id) ? blockOver(context, edit.from) : undefined
}

export function standingOf(context: Context, row: HistoryRow): Standing {
  if (row.entry.kind === "copy") return { state: "unsent" }
  context.places.indexAll()
  if (context.places.isCompacted(row.id)) return { state: "compacted", by: activeStubs(context.edits).get(row.id) }
  const range = hiddenBy(context, row.id)
  if (range) return { state: "hidden", by: range.held }
  const stub = context.layout.stubs.get(row.id)
  return stub ? { state: "stubbed", by: stub } : { state: "whole" }
}

export function sentTokens(row: HistoryRow, { state, by }: Standing): number {
  if (state === "stubbed") return textTokens(by?.edit.text ?? "")
  return state === "whole" ? storedTokens(row) : 0
}

/** What the model reads in place of a row, or `undefined` if it reads the row itself. */
export function standIn(row: HistoryRow, { state, by }: Standing): string | undefined {
  if (state === "whole") return row.kind === "call" && row.call.cleared ? "(cleared by OpenCode)" : undefined
  if (state === "unsent") return "(never sent)"
  if (state === "compacted") return "(not sent: a compaction has replaced it)"
  const head = row.kind === "call" && by?.edit.kind === "stub" ? row.call.output.slice(0, by.edit.head ?? 0) : ""
  return head + (by?.edit.text ?? "")
}
