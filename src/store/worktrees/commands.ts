import { spawn } from "node:child_process"
import { quietly } from "../../app/errors.ts"
import type { Outcome } from "../../app/worktrees/port.ts"

const KEPT_OUTPUT = 8000

export interface Running {
  readonly outcome: Promise<Outcome>
  output(): string
  cancel(): void
}

/** Runs `text` in a process group of its own, so that the time limit also ends what it has started. */
export function startCommand(text: string, cwd: string, seconds: number): Running {
  const started = performance.now()
  const detached = process.platform !== "win32"
  const child = spawn(text, { cwd, shell: true, detached, stdio: ["ignore", "pipe", "pipe"], windowsHide: true })
  let output = ""
  let ended: Outcome["result"] | undefined
  const take = (chunk: unknown) => {
    output = (output + chunk).slice(-KEPT_OUTPUT)
  }
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", take)
  function end(why: Outcome["result"]): void {
    ended ??= why
    quietly(() => (detached && child.pid ? process.kill(-child.pid, "SIGKILL") : child.kill("SIGKILL")))
  }
  const limit = setTimeout(end, seconds * 1000, "timed out")
  const outcome = new Promise<Outcome>((resolve) => {
    const finish = (code: number | null) => {
      clearTimeout(limit)
      resolve({ result: ended ?? (code === 0 ? "passed" : "failed"), output, ms: performance.now() - started })
    }
    child.on("error", (error) => {
      take(error.message)
      finish(null)
    })
    child.on("close", finish)
    // A server that the command leaves running holds its output open.
    child.on("exit", (code) => setTimeout(finish, 200, code))
  })
  return { outcome, output: () => output, cancel: () => end("cancelled") }
}
