// Making the edits that hide things, for crops, prunes and rules alike.

import type { RangeEdit, StubEdit } from "../journal/edit.ts"
import { instructionsIn, outlivesStub } from "../projection/instructions.ts"
import type { Projection } from "../projection/projection.ts"
import type { IndexRange } from "../projection/window-index.ts"
import { type Call, type Entry, isStep } from "../transcript/entry.ts"
import { resultTokens, textTokens, totalTokens } from "../transcript/tokens.ts"

/** What the model reads now of a span, without the notes that no range hides. */
export function sentWithin(projection: Projection, { first, last }: IndexRange): Entry[] {
  const { windowIndex, resolved } = projection
  const inside = resolved.ranges.filter(
    (range) => range.first >= first && range.last <= last && !resolved.pins.has(range.applied.id),
  )
  const summaries = new Set(inside.map((range) => range.applied.id))
  return projection.sent.filter((entry) => {
    if (entry.kind === "note") return summaries.has(entry.key)
    const index = windowIndex.indexOf(entry.key) ?? -1
    return index >= first && index <= last
  })
}

/** The messages among these that are pinned or hold a pinned result. */
export const pinnedAmong = ({ resolved }: Projection, entries: readonly Entry[]): Entry[] =>
  entries.filter(
    (entry) =>
      resolved.pins.has(entry.key) || (isStep(entry) && entry.calls.some((call) => resolved.pins.has(call.key))),
  )

/** A range edit over a span. `text` is given what the range will hide. */
export function rangeEdit(
  projection: Projection,
  span: IndexRange,
  cause: RangeEdit["cause"],
  text: (hidden: readonly Entry[]) => string,
  keeps: (entry: Entry) => boolean = () => false,
): RangeEdit {
  const within = sentWithin(projection, span)
  const kept = new Set([...pinnedAmong(projection, within), ...within.filter(keeps)])
  const hidden = within.filter((entry) => !kept.has(entry))
  const replacement = text(hidden)
  return {
    kind: "range",
    cause,
    from: projection.window[span.first]?.key ?? "",
    to: projection.window[span.last]?.key ?? "",
    keep: [...kept].filter((entry) => entry.kind !== "note").map((entry) => entry.key),
    text: replacement,
    freed:
      totalTokens(hidden) -
      textTokens(
        replacement +
          (cause === "crop" && projection.window[span.first]?.kind === "user" ? "" : instructionsIn(hidden).join("")),
      ),
  }
}

export const stubEdit = (call: Call, cause: StubEdit["cause"], text: string): StubEdit => ({
  kind: "stub",
  cause,
  key: call.key,
  text,
  freed: resultTokens(call) - textTokens(text + (outlivesStub(call, cause) ?? "")),
})
