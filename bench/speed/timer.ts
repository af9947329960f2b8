import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { tempFolder } from "../../harness/index.ts"
import type { Mark } from "./timer-plugin/timed.ts"

/** Reads the clock of the timer plugin, which is this plugin with its loading and its request hook timed. */
export class Timer {
  private readonly file = join(tempFolder("timings"), "timings")
  /** For `startHost`. */
  readonly options = { plugin: join(import.meta.dir, "timer-plugin"), env: { CTREE_TIMINGS: this.file } }

  constructor() {
    this.clear()
  }

  clear(): void {
    writeFileSync(this.file, "")
  }

  times(mark: Mark): number[] {
    const lines = readFileSync(this.file, "utf8").matchAll(new RegExp(`^${mark} (.+)$`, "gm"))
    return Array.from(lines, ([, ms]) => Number(ms))
  }
}
