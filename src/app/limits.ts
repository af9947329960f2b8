import { Refusal } from "./errors.ts"

/** In characters, apart from `ranges`. Each is far above real use, and is checked before any work is done. */
export const LIMITS = {
  summary: 100_000,
  record: 200_000,
  name: 200,
  note: 10_000,
  glob: 1000,
  arguments: 20_000,
  ranges: 200,
} as const

export function withinLimit(text: string, kind: keyof typeof LIMITS, what: string = kind): string {
  if (text.length <= LIMITS[kind]) return text
  throw new Refusal(
    `The ${what} has ${text.length} characters, and the limit is ${LIMITS[kind]}. Shorten it and try again.`,
  )
}
