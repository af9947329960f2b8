import { spawn } from "node:child_process"
import type { Outcome } from "../../app/worktrees/port.ts"
import { quietly } from "../../core/index.ts"

const KEPT_OUTPUT = 8000
/** How long output is awaited after the shell has ended. A server that it leaves running holds its pipes open. */
const DRAIN_MS = 200

export interface Running {
  /** The end of what it has written so far. */
  output: string
  outcome?: Outcome
  readonly ended: Promise<void>
  cancel(): void
}

/** Runs `text` in a process group of its own, so that the time limit also ends what it has started. */
export function startCommand(text: string, cwd: string, seconds: number, onEnd: (outcome: Outcome) => void): Running {
  const started = performance.now()
  const detached = process.platform !== "win32"
  const child = spawn(text, { cwd, shell: true, detached, stdio: ["ignore", "pipe", "pipe"], windowsHide: true })
  const { promise: ended, resolve } = Promise.withResolvers<void>()
  const running: Running = { output: "", ended, cancel: () => kill("cancelled") }
  const limit = setTimeout(kill, seconds * 1000, "timed out")
  let killedFor: Outcome["result"] | undefined

  function take(chunk: string): void {
    running.output = (running.output + chunk).slice(-KEPT_OUTPUT)
  }

  function kill(why: Outcome["result"]): void {
    if (running.outcome) return
    killedFor ??= why
    quietly(() => (detached && child.pid ? process.kill(-child.pid, "SIGKILL") : child.kill("SIGKILL")))
  }

  function finish(code: number | null): void {
    if (running.outcome) return
    clearTimeout(limit)
    const result = killedFor ?? (code === 0 ? "passed" : "failed")
    const outcome = { result, output: running.output, ms: performance.now() - started }
    running.outcome = outcome
    quietly(() => onEnd(outcome))
    resolve()
  }

  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", take)
  child.on("error", (error) => {
    take(error.message)
    finish(null)
  })
  child.on("close", finish)
  child.on("exit", (code) => setTimeout(finish, DRAIN_MS, code))
  return running
}
