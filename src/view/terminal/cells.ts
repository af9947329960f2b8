import stringWidth from "string-width"
import { cleanText } from "../../core/index.ts"

/** Printable ASCII, box drawing, blocks and our own glyphs: one cell each, so most text needs no measuring. */
const ONE_CELL_EACH = /^[ -~·…−←-↓↶↷─-▟■▤▲▸▾◂◆◇○●≡⎇⏎⚙⚠⚑✂✓✗›↯⊙]*$/

const graphemes = new Intl.Segmenter()

export const cellsIn = (text: string): number => (ONE_CELL_EACH.test(text) ? text.length : stringWidth(text))

/** Any text as one safe line. A mark at its start would join the character before it and change that one's width. */
export const printable = (text: string): string =>
  ONE_CELL_EACH.test(text)
    ? text
    : cleanText(text)
        .replaceAll("\n", " ")
        .replace(/^[\p{M}\p{Cf}\p{Emoji_Modifier}]+/u, "")

/** The longest start of a line that fits in `width` cells. */
export function headOf(text: string, width: number): string {
  const head = text.slice(0, Math.max(0, width) + 1)
  if (ONE_CELL_EACH.test(head)) return head.slice(0, Math.max(0, width))
  let used = 0
  for (const { segment, index } of graphemes.segment(text)) {
    used += cellsIn(segment)
    if (used > width) return text.slice(0, index)
  }
  return text
}

/** Breaks text into lines of at most `width` cells, at a space where one is near. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = []
  const room = Math.max(2, width)
  for (let rest of cleanText(text).split("\n")) {
    do {
      // Bounded, so that one endless line is not segmented again for each piece.
      const head = headOf(rest.slice(0, room * 8), room) || rest.slice(0, 1)
      const space = head.length < rest.length ? rest.slice(0, head.length + 1).lastIndexOf(" ") : -1
      const breaksAtSpace = space > head.length / 2
      lines.push(breaksAtSpace ? head.slice(0, space) : head)
      rest = rest.slice(breaksAtSpace ? space + 1 : head.length)
    } while (rest !== "")
  }
  return lines
}
