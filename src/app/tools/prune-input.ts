import * as z from "zod/mini"
import { type AskedRange, BadPrune, cleanLine, excerpt, LIMITS, orElse } from "../../core/index.ts"

const EXAMPLE = '{"topic":"auth bug","ranges":[{"start":"m3","end":"m9","summary":"…"}]}'

const id = z.pipe(z.union([z.string(), z.int()]), z.transform(String))
const Ranges = z
  .array(z.object({ start: id, end: id, summary: z.string().check(z.trim(), z.minLength(1)) }))
  .check(z.minLength(1))
const Call = z.looseObject({ topic: z.optional(z.unknown()), ranges: z.optional(z.unknown()) })

const unpacked = (value: unknown): unknown =>
  typeof value === "string" ? orElse(() => JSON.parse(value), value) : value

/** Takes what is unambiguous: ranges as a JSON string, one range without its list, or its fields at the top. */
export function parsePruneInput(input: unknown): { topic: string; ranges: AskedRange[] } {
  const call = Call.safeParse(unpacked(input)).data ?? {}
  const given = [unpacked(call.ranges ?? call)].flat()
  if (given.length > LIMITS.ranges)
    throw new BadPrune(`A call takes at most ${LIMITS.ranges} ranges. Join neighbours into one.`)

  const parsed = Ranges.safeParse(given)
  if (!parsed.success) {
    const [place, field] = parsed.error.issues[0]?.path ?? []
    const what =
      field === undefined || call.ranges === undefined ? "ranges is" : `ranges[${String(place)}].${String(field)} is`
    throw new BadPrune(`${what} missing or malformed. Call it like this: ${EXAMPLE}`)
  }
  if (parsed.data.some((range) => range.summary.length > LIMITS.summary)) {
    throw new BadPrune(`A summary takes at most ${LIMITS.summary} characters. Keep only what later work needs.`)
  }
  const topic = typeof call.topic === "string" ? cleanLine(excerpt(call.topic, 80)) : ""
  return { topic: topic || "earlier work", ranges: parsed.data }
}
