import type { Line, Span } from "../view/text/line.ts"
import {
  createMemo,
  type Element,
  element,
  indexArray,
  insert,
  type Placed,
  StyledText,
  TextAttributes,
} from "./opentui.ts"
import type { Shell, Theme } from "./shell.ts"

const STYLES = { bold: TextAttributes.BOLD, struck: TextAttributes.STRIKETHROUGH }

const chunkOf = ({ text, role, style, selected }: Span, theme: Theme) => ({
  __isChunk: true as const,
  text,
  fg: theme[role],
  bg: selected ? theme.selection : undefined,
  attributes: style ? STYLES[style] : 0,
})

/** A column of lines. Only a line that has changed is handed to the renderer again. */
export function paint(shell: Shell, lines: () => readonly Line[], box: object = {}): Element & Placed {
  const shown = createMemo(lines)
  // An empty box would still take a line.
  const column = element("box", { flexDirection: "column", flexShrink: 0, ...box }, () => ({
    visible: shown().length > 0,
  }))
  const theme = createMemo(shell.theme)
  const texts = indexArray(shown, (current) => {
    const spans = createMemo<Line>(current, [], { equals: Bun.deepEquals })
    const content = () => new StyledText(spans().map((part) => chunkOf(part, theme())))
    return element("text", { height: 1, flexShrink: 0, wrapMode: "none", selectable: false }, () => ({
      content: content(),
    }))
  })
  insert(column, texts)
  return column
}
