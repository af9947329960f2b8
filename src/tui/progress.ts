import type { Progress } from "../app/ports.ts"
import { dotted } from "../core/format.ts"
import { wrap } from "../view/terminal/cells.ts"
import { span } from "../view/terminal/line.ts"
import { openDialog, PADDED } from "./dialogs/frame.ts"
import { createSignal } from "./opentui.ts"
import { paint } from "./paint.ts"
import type { Shell } from "./shell.ts"

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
const FRAME_MS = 120

/** Runs a task while `show` is given a line that keeps moving, and then `undefined`. */
export async function withSpinner<T>(
  stage: string,
  task: (progress: Progress) => Promise<T>,
  { signal, wayOut, show }: { signal: AbortSignal; wayOut: string | undefined; show(line: string | undefined): void },
): Promise<T> {
  const started = Date.now()
  let detail = ""
  function draw(): void {
    const elapsed = Date.now() - started
    const frame = SPINNER.charAt(Math.floor(elapsed / FRAME_MS) % SPINNER.length)
    show(`${frame} ${dotted(stage, detail, `${Math.floor(elapsed / 1000)}s`, signal.aborted ? "cancelling" : wayOut)}`)
  }
  draw()
  const timer = setInterval(draw, FRAME_MS)
  try {
    return await task({
      signal,
      detail(text) {
        detail = text
      },
    })
  } finally {
    clearInterval(timer)
    show(undefined)
  }
}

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
