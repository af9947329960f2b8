import { formatTokens, memoized, type TreeSnapshot } from "../../core/index.ts"
import { type Fact, facetsOf } from "../outline/facets.ts"
import type { Item } from "../outline/row.ts"
import { wrap } from "./cells.ts"
import { bold, fit, type Line, line, muted, rule, span, widthOf } from "./line.ts"

const NAME_COLUMN = 9
/** More than the hosts let a result be. Copying gives the rest. */
const MOST_CHARS = 100_000

export const inspectorLines = memoized(
  (item: Item, snapshot: TreeSnapshot, width: number, asSent: boolean): readonly Line[] =>
    facetsOf(snapshot, item, asSent).flatMap(([title, body]) => {
      const lines = typeof body === "string" ? textLines(body, width) : factLines(body ?? [], width)
      const heading = [bold(title), span(" ")]
      return lines.length > 0 ? [line(heading, rule(width - widthOf(heading))), ...lines] : []
    }),
)

function textLines(text: string, width: number): Line[] {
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
