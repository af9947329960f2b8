import { formatTokens } from "../../core/format.ts"
import type { Scene } from "../../core/scene.ts"
import { derived } from "../model/derived.ts"
import { type Fact, facetsOf } from "../model/facets.ts"
import type { Item } from "../model/row.ts"
import { wrap } from "../text/cells.ts"
import { bold, fit, type Line, line, muted, rule, span, widthOf } from "../text/line.ts"

const NAME_COLUMN = 9
/** More than the hosts let a result be. Copying gives the rest. */
const MOST_CHARS = 100_000

export const inspectorLines = derived((item: Item, scene: Scene, width: number, asSent: boolean): readonly Line[] =>
  facetsOf(scene, item, asSent).flatMap(([title, body]) => {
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
