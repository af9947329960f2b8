import { cleanText } from "../../core/format.ts"
import { bold, clip, muted, span } from "../../view/terminal/line.ts"
import { type Editor, element, insert } from "../opentui.ts"
import { paint } from "../paint.ts"
import type { Shell } from "../shell.ts"
import { addDialogKeys, openDialog, PADDED } from "./frame.ts"

/** The title, the keys and the blank lines beside them. */
const CHROME = 4

/** For users with no `$EDITOR`. `text` is what the box held when it closed, saved or not. */
export async function editInDialog(
  shell: Shell,
  title: string,
  initial: string,
): Promise<{ saved: boolean; text: string }> {
  let text = cleanText(initial)
  const saved = await openDialog<true>(shell, "large", ({ room, answer }) => {
    const read = () => {
      text = area.plainText
    }
    const area: Editor = element<Editor>(
      "textarea",
      { wrapMode: "word", marginTop: 1, marginBottom: 1, onContentChange: read },
      () => {
        const { text: colour, primary } = shell.theme()
        return {
          height: Math.max(3, room().rows - CHROME),
          textColor: colour,
          focusedTextColor: colour,
          cursorColor: primary,
        }
      },
    )
    area.setText(text)
    // After the host has taken the focus from whatever had it.
    setTimeout(() => area.isDestroyed || area.focus())
    const save = () => {
      read()
      answer(true)
    }
    addDialogKeys(shell, { "ctrl+s": save, return: () => void area.newLine() })
    const keys = [bold("ctrl+s"), muted(" save and confirm  "), bold("esc"), muted(" leave")]
    const box = element("box", { flexDirection: "column", ...PADDED })
    insert(box, [
      paint(shell, () => [clip([span(title, "text", "bold")], room().width)]),
      area,
      paint(shell, () => [clip(keys, room().width)]),
    ])
    return box
  })
  return { saved: saved ?? false, text }
}
