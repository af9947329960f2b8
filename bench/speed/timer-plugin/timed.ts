import { appendFileSync } from "node:fs"

export type StartMark = "server" | "tui" | "request"
export type Mark = StartMark | "command"

/** Appends the time that each call takes to the file that `CTREE_TIMINGS` names. */
export const timed =
  <Args extends unknown[], Result>(mark: Mark, task: (...args: Args) => Result | Promise<Result>) =>
  async (...args: Args): Promise<Result> => {
    const start = performance.now()
    const result = await task(...args)
    appendFileSync(process.env.CTREE_TIMINGS ?? "", `${mark} ${performance.now() - start}\n`)
    return result
  }
