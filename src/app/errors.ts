import { inspect } from "node:util"
import { LIMITS } from "../core/index.ts"

/** An expected "no". Its message names the cause and the next step, and is shown as it is. */
export class Refusal extends Error {}

/** Hosts also throw plain objects, some with only a tag. */
export function messageOf(error: unknown): string {
  if (typeof error !== "object" || error === null) return String(error)
  const { message, _tag, name } = error as Record<string, unknown>
  const said = [message, _tag, name].find((text): text is string => typeof text === "string" && text !== "")
  return said ?? inspect(error, { breakLength: Number.POSITIVE_INFINITY })
}

/** The user backed out. */
export class Cancelled extends Error {}

export function withinLimit(text: string, kind: keyof typeof LIMITS, what: string = kind): string {
  if (text.length <= LIMITS[kind]) return text
  throw new Refusal(
    `The ${what} has ${text.length} characters, and the limit is ${LIMITS[kind]}. Shorten it and try again.`,
  )
}
