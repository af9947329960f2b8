import { blocksOf, digest } from "./prompt.ts"
import type { Prompt, Usage } from "./types.ts"

/** A prefix cache per model: the longest run of blocks seen before is read, and all the rest is written. */
export class PrefixCache {
  private readonly prefixes = new Set<string>()

  charge(model: string, prompt: Prompt): Pick<Usage, "cacheRead" | "cacheWrite"> {
    const usage = { cacheRead: 0, cacheWrite: 0 }
    let prefix = model
    for (const block of blocksOf(prompt)) {
      prefix = digest(prefix, block.identity)
      usage[this.prefixes.has(prefix) ? "cacheRead" : "cacheWrite"] += block.tokens
      this.prefixes.add(prefix)
    }
    return usage
  }

  /** Forgets everything, as after a long pause. */
  clear(): void {
    this.prefixes.clear()
  }
}
