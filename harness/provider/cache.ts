import { type Block, blocksOf, partBlock } from "./prompt.ts"
import type { Part, Prompt } from "./types.ts"

const MINUTE = 60_000
export const MARKER_LIFE = { "5m": 5 * MINUTE, "1h": 60 * MINUTE }
const LOOK_BACK = 20
const SMALLEST_ENTRY = 1024

/** How a prompt's tokens were paid for. `longWrite` is the part of `cacheWrite` that is kept for an hour. */
export interface Charge {
  input: number
  cacheRead: number
  cacheWrite: number
  longWrite: number
}

/** A prefix that some request had. It is a cache entry until `expires`. */
class Prefix {
  expires = Number.NEGATIVE_INFINITY
  life = 0
  requests = 0
  private readonly longer = new Map<string, Prefix>()

  constructor(readonly tokens: number) {}

  with({ identity, tokens }: Block): Prefix {
    const prefix = this.longer.get(identity) ?? new Prefix(this.tokens + tokens)
    this.longer.set(identity, prefix)
    return prefix
  }

  /** Makes it an entry, or renews the one that it is. */
  keep(now: number, life = this.life): void {
    this.life = life
    this.expires = now + life
  }
}

interface Place extends Block {
  prefix: Prefix
}

interface Lookup {
  /** One for each block of the prompt. */
  places: Place[]
  now: number
  /** What the model answers. */
  output: readonly Part[]
}

/** How many tokens from the start are read, and up to where the rest is written. */
type Rule = (lookup: Lookup) => { read: number; writtenTo?: number; longTo?: number }

const tokensAt = (place: Place | undefined) => place?.prefix.tokens ?? 0

/** Reads the longest live entry among these places, which renews it. */
function readLongest(places: readonly Place[], now: number): number {
  const hit = places.findLast(({ prefix }) => prefix.expires > now)
  hit?.prefix.keep(now)
  return tokensAt(hit)
}

/** Any prefix that was sent within `life` is a hit. */
function readAnyPrefix({ places, now }: Lookup, life: number): number {
  const read = readLongest(places, now)
  for (const { prefix } of places) prefix.keep(now, life)
  return read
}

const roundDown = (tokens: number, interval: number) => tokens - (tokens % interval)

const RULES = {
  none: () => ({ read: 0 }),

  /** No real provider is this kind: nothing expires, and every block is an entry. */
  ideal: (lookup) => ({
    read: readAnyPrefix(lookup, Number.POSITIVE_INFINITY),
    writtenTo: tokensAt(lookup.places.at(-1)),
  }),

  /** Entries are written only at markers, and found only within 20 positions of one. */
  claude({ places, now }) {
    // A run of calls is one position, and so is a run of results.
    const positions = places.filter(({ part, markerLife }, index) => {
      const runs = part?.type === "call" || part?.type === "result"
      return markerLife || !runs || places[index + 1]?.part?.type !== part.type
    })
    const inReach = positions.filter((_, index) => positions.slice(index, index + LOOK_BACK).some(isMarked))
    const read = readLongest(inReach, now)
    const markers = positions.filter((place) => isMarked(place) && tokensAt(place) >= SMALLEST_ENTRY)
    for (const { prefix, markerLife } of markers) prefix.keep(now, markerLife)
    const long = markers.findLast(({ markerLife }) => markerLife === MARKER_LIFE["1h"])
    return { read, writtenTo: tokensAt(markers.at(-1)), longTo: tokensAt(long) }
  },

  /** Before GPT-5.6: an entry every 2,048 tokens, and no fee for writing. */
  "openai-intervals": (lookup) => ({ read: roundDown(readAnyPrefix(lookup, 5 * MINUTE), 2048) }),

  /** From GPT-5.6: entries end with a user message or a group of results, and the 20 before the newest are tried. */
  "openai-endings"({ places, now }) {
    const endings = places.filter(
      ({ role }, index) => (role === "user" || role === "tool") && places[index + 1]?.role !== role,
    )
    const fixed = places.filter(({ role }) => role === undefined).slice(-1)
    const read = readLongest([...fixed, ...endings.slice(-LOOK_BACK - 1)], now)
    const written = [...fixed, ...endings.slice(-1)].filter((place) => tokensAt(place) >= SMALLEST_ENTRY)
    for (const { prefix } of written) prefix.keep(now, 30 * MINUTE)
    return { read, writtenTo: tokensAt(written.at(-1)) }
  },

  /** Gemini's implicit cache, at its best: Google promises neither a hit nor a lifetime. */
  automatic(lookup) {
    const read = readAnyPrefix(lookup, 5 * MINUTE)
    return { read: read >= 4096 ? read : 0 }
  },

  /**
   * Entries end with a request's input, with its output, at a prefix that two requests shared, and at intervals.
   * DeepSeek gives no figure for the interval or the lifetime, so 8,192 tokens and three hours are assumed.
   */
  deepseek({ places, now, output }) {
    const read = readLongest(places, now)
    const shared = places.findLast(({ prefix }) => prefix.requests > 0)
    const atIntervals = places.filter(
      (place, index) => roundDown(tokensAt(places[index + 1]), 8192) > roundDown(tokensAt(place), 8192),
    )
    const input = places.at(-1)?.prefix
    const answered = output.reduce((prefix, part) => prefix?.with(partBlock("assistant", part)), input)
    for (const prefix of [shared?.prefix, input, answered, ...atIntervals.map((place) => place.prefix)])
      prefix?.keep(now, 180 * MINUTE)
    for (const { prefix } of places) prefix.requests++
    return { read }
  },
} satisfies Record<string, Rule>

const isMarked = ({ markerLife }: Place) => markerLife !== undefined

export type CacheRule = keyof typeof RULES

/** A prompt cache for each model. Its clock stands still unless `now` is set, so a slow test never loses an entry. */
export class PrefixCache {
  /** In milliseconds. */
  now = 0
  private readonly roots = new Map<string, Prefix>()

  charge(model: string, prompt: Prompt, rule: CacheRule = "ideal", output: readonly Part[] = []): Charge {
    let prefix = this.roots.get(model) ?? new Prefix(0)
    this.roots.set(model, prefix)
    const places = blocksOf(prompt).map((block): Place => {
      prefix = prefix.with(block)
      const { identity, tokens, role, part, markerLife } = block
      return { identity, tokens, role, part, markerLife, prefix }
    })
    const { read, writtenTo = 0, longTo = 0 } = (RULES[rule] as Rule)({ places, now: this.now, output })
    const cacheWrite = Math.max(0, writtenTo - read)
    return {
      input: prefix.tokens - read - cacheWrite,
      cacheRead: read,
      cacheWrite,
      longWrite: Math.max(0, longTo - read),
    }
  }

  /** Forgets everything, as after a long pause. */
  clear(): void {
    this.roots.clear()
  }
}
