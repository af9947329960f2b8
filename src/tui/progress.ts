import type { Progress } from "../app/ports.ts"
import { dotted } from "../view/terminal/line.ts"

const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
const FRAME_MS = 120

/** Runs a task while `show` is given a line that keeps moving, and then `undefined`. */
export async function narrate<T>(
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
