import { dotted, formatTokens, memoized, type TreeSnapshot } from "../../core/index.ts"
import { type Fact, facetsOf } from "../outline/facets.ts"
import type { Item } from "../outline/row.ts"
import { clamp, itemAt, type View } from "../state.ts"
import { wrap } from "./cells.ts"
import { diffLines } from "./diff.ts"
import type { Frame } from "./frame.ts"
import { helpLines } from "./help.ts"
import { fit, type Line, line, muted, ruledTitle, span } from "./line.ts"

/** Every line of the pane that scrolls: the help, a diff or the inspector. */
export function readerLines(view: View, width: number): readonly Line[] {
  if (view.reader.kind === "help") return helpLines(view.commands, width).map(({ line }) => line)
  if (view.reader.patches) return diffLines(view.reader.patches, width).lines
  const item = itemAt(view)
  return item ? inspectorLines(item, view.snapshot, width, view.asSent) : []
}

/** The lines on show, and where they are in the whole. Clamped here, so that a resize cannot leave the window past the end. */
export function readerWindow(
  view: View,
  { place, width, height }: Frame["reader"],
): { lines: Line[]; position: string } {
  const all = place === "none" ? [] : readerLines(view, width)
  const first = clamp(view.reader.offset, 0, all.length - height)
  const lines = all.slice(first, first + height)
  const section = place === "under" && helpLines(view.commands, width)[first]?.section
  return {
    lines,
    position: all.length > height ? dotted(`${first + 1}–${first + lines.length} of ${all.length}`, section) : "",
  }
}

const NAME_COLUMN = 9
/** More than the hosts let a result be. Copying gives the rest. */
const MOST_CHARS = 100_000

export const inspectorLines = memoized(
  (item: Item, snapshot: TreeSnapshot, width: number, asSent: boolean): readonly Line[] =>
    facetsOf(snapshot, item, asSent).flatMap(([title, body]) => {
      const lines = typeof body === "string" ? bodyLines(body, width) : factLines(body ?? [], width)

      return lines.length > 0 ? [ruledTitle(title, width), ...lines] : []
    }),
)

function bodyLines(text: string, width: number): Line[] {
  if (text === "") return []
  const lines = wrap(text.slice(0, MOST_CHARS), width).map((part) => [span(part)])
  return text.length > MOST_CHARS
    ? [...lines, [muted(`… ${formatTokens(text.length - MOST_CHARS)} more characters`)]]
    : lines
}

const factLines = (facts: readonly Fact[], width: number): Line[] =>
  facts.flatMap(([name, value]) =>
    value
      ? wrap(value, width - NAME_COLUMN).map((part, place) =>
          line(fit([muted(place ? "" : name)], NAME_COLUMN), span(part)),
        )
      : [],
  )
