import { wrap } from "../../view/terminal/cells.ts"
import { span } from "../../view/terminal/line.ts"
import { createSignal } from "../opentui.ts"
import { paint } from "../paint.ts"
import type { Shell } from "../shell.ts"
import { openDialog, PADDED } from "./frame.ts"

/** Shows progress where there is no status line. Closing it calls `cancel`. `show(undefined)` takes it down. */
export function waitingDialog(shell: Shell, cancel: () => void): (text: string | undefined) => void {
  const [text, setText] = createSignal("")
  let isOpen = true
  const lines = (width: number) => wrap(text(), width).map((part) => [span(part)])
  void openDialog(shell, "large", ({ room }) => paint(shell, () => lines(room().width), PADDED)).then(() => {
    if (isOpen) cancel()
    isOpen = false
  })
  return (next) => {
    if (next !== undefined) setText(next)
    else if (isOpen) {
      isOpen = false
      shell.dialogs.close()
    }
  }
}
