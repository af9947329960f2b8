import { blocksOf, digest } from "./prompt.ts"
import type { Prompt } from "./types.ts"

/** What a thinking block is bound to: everything before it but thinking, and the thinking block before it. */
interface Place {
  prefix: string
  previous: string | undefined
}

/** Signs reasoning, and checks that it comes back in the place where it was made. */
export class ThinkingLedger {
  /** By signature, and also by text because the OpenAI-compatible format has no signatures. */
  private readonly made = new Map<string, Place[]>()

  sign(prompt: Prompt, text: string): string {
    const place = placesIn(prompt).end
    const signature = `sig-${digest(`${place.prefix}${place.previous}`, text)}`
    for (const key of [signature, text]) this.made.set(key, [...(this.made.get(key) ?? []), place])
    return signature
  }

  /** Describes the first block that is out of place. Leaving out blocks from the front moves nothing. */
  firstInvalid(prompt: Prompt): string | undefined {
    for (const { text, signature, prefix, previous } of placesIn(prompt).blocks) {
      const places = this.made.get(signature ?? text)
      // Unsigned reasoning that was never made here came with an imported session.
      if (!places && signature === undefined) continue
      const valid = places?.some((made) => made.prefix === prefix && (!previous || made.previous === previous))
      if (!valid) return `the thinking block ${JSON.stringify(text.slice(0, 60))} is bound to a different prefix`
    }
    return undefined
  }
}

function placesIn(prompt: Prompt) {
  const blocks: (Place & { text: string; signature?: string })[] = []
  const end: Place = { prefix: "", previous: undefined }
  for (const { identity, part } of blocksOf(prompt)) {
    if (part?.type === "reasoning") {
      blocks.push({ ...part, ...end })
      end.previous = digest(end.prefix, identity)
    } else end.prefix = digest(end.prefix, identity)
  }
  return { blocks, end }
}
