import { messageOf } from "../app/errors.ts"
import { excerpt } from "../core/format.ts"
import { type Line, muted, type Span } from "../view/terminal/line.ts"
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

const LONGEST_FAULT = 60

const STYLES = { bold: TextAttributes.BOLD, struck: TextAttributes.STRIKETHROUGH }

const chunkOf = ({ text, role, style, selected }: Span, theme: Theme) => ({
  __isChunk: true as const,
  text,
  fg: theme[role],
  bg: selected ? theme.selection : undefined,
  attributes: style ? STYLES[style] : 0,
})

/** An error thrown while drawing would take the host's whole TUI to its crash screen. */
function orFault(lines: () => readonly Line[]): readonly Line[] {
  try {
    return lines()
  } catch (error) {
    return [[muted(excerpt(`Context tree failed: ${messageOf(error)}`, LONGEST_FAULT))]]
  }
}

/** A column of lines. Only a line that has changed is handed to the renderer again. */
export function paint(shell: Shell, lines: () => readonly Line[], box: object = {}): Element & Placed {
  const shown = createMemo(() => orFault(lines))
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
