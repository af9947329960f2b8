import * as z from "zod/mini"
import { type PatternKind, patternProblem } from "../core/patterns.ts"
import type { Limit } from "../core/usage.ts"
import { LIMITS } from "./limits.ts"
import { nearest } from "./spelling.ts"

const about = <Schema extends z.ZodMiniType>(description: string, schema: Schema): Schema => {
  z.globalRegistry.add(schema, { description })
  return schema
}

const flag = (fallback: boolean, description: string) =>
  about(description, z.prefault(z.boolean("true or false"), fallback))

const count = (fallback: number, least: number, description: string) => {
  const expected = `a whole number from ${least} up`
  return about(description, z.prefault(z.int(expected).check(z.minimum(least, expected)), fallback))
}

const globs = (kind: PatternKind, description: string) => {
  const expected = `a list of globs of 1 to ${LIMITS.glob} characters`
  const glob = z.string(expected).check(z.trim(), z.minLength(1, expected), z.maxLength(LIMITS.glob, expected))
  const eachWorks = z.superRefine((list: string[], { addIssue }) => {
    list.forEach((item, place) => {
      const message = patternProblem(item, list, kind)
      if (message) addIssue({ code: "custom", message, path: [place], input: item })
    })
  })
  return about(description, z.prefault(z.array(glob, expected).check(eachWorks), []))
}

const oneOf = <const Words extends readonly [string, ...string[]]>(words: Words, description: string) =>
  about(description, z.prefault(z.enum(words, words.map((word) => `"${word}"`).join(" or ")), words[0]))

const group = <Shape extends z.core.$ZodLooseShape>(shape: Shape) => {
  const object = z.strictObject(shape, "an object")
  return z.prefault(object, {} as z.input<typeof object>)
}

const AMOUNT = /^\s*(\d{1,3}(?:[,_ ]\d{3})+|\d+(?:\.\d+)?)\s*([kKmM%]?)\s*$/
const SCALES: Record<string, number> = { "": 1, k: 1000, m: 1_000_000 }

/** Reads `70000`, `"70,000"`, `"70k"` or `" 70 %"`. */
export function parseAmount(amount: string | number): Limit | undefined {
  const [, digits, unit = ""] = AMOUNT.exec(String(amount)) ?? []
  if (digits === undefined) return undefined
  const number = Number(digits.replace(/[,_ ]/g, ""))
  if (unit === "%") return number > 0 && number <= 100 ? { percent: number } : undefined
  const tokens = number * (SCALES[unit.toLowerCase()] ?? 1)
  // 0.7 could be a share, and "70.000" seventy thousand. Neither is worth a guess.
  return unit === "" && digits.includes(".") ? undefined : { tokens: Math.round(tokens) }
}

const amount = (expected: string, accepts: (limit: Limit) => boolean) =>
  z.union([z.number(), z.string().check(z.regex(AMOUNT, expected))], expected).check(
    z.refine((value) => {
      const limit = parseAmount(value)
      return limit !== undefined && accepts(limit)
    }, expected),
  )

const tokensIn = (limit: Limit | undefined) => (limit && "tokens" in limit ? limit.tokens : 0)

const budget = z.pipe(
  amount(
    'a number of tokens, such as 70000 or "70k", or a share such as "70%"',
    (limit) => "percent" in limit || limit.tokens > 0,
  ),
  z.transform((value): Limit => parseAmount(value) ?? { tokens: 0 }),
)

const tokens = z.pipe(
  amount('a number of tokens, such as 10000 or "10k"', (limit) => "tokens" in limit),
  z.transform((value) => tokensIn(parseAmount(value))),
)

const KEYS = 'a key such as "gb", a list of keys, or false'

export const OptionsSchema = z.strictObject(
  {
    $schema: z.optional(z.string()),
    enabled: flag(true, "Set to false to remove the tools, ids, nudges and rules. The tree and your own edits stay."),
    debug: flag(false, "Log sizes and timings of each request to debug.log beside the journals. No conversation text."),
    allowSubAgents: flag(false, "Prune inside subagent sessions too."),
    maxContextLimit: about(
      "The budget: tokens, or a share of the model's window. Under it a session is left alone.",
      z.prefault(budget, 70_000),
    ),
    nudgeFrequency: count(5, 1, "The fewest messages between two nudges."),
    iterationNudgeThreshold: count(0, 0, "Nudge after this many messages without a user message. 0 is off."),
    protectedTools: globs("tool", "Tools whose results are never pruned, beside the built-in ones."),
    protectedFilePatterns: globs("file", "Files whose results are never pruned."),
    pruneMode: oneOf(["auto", "manual"], "With manual, the model prunes only after /prune."),
    strategies: group({
      deduplication: group({
        enabled: flag(true, "When the model prunes, stub results that a later call repeats."),
        protectedTools: globs("tool", "Tools that deduplication leaves alone."),
      }),
      purgeErrors: group({
        enabled: flag(true, "When the model prunes, shorten old error output."),
        turns: count(4, 0, "User messages that must follow an error first."),
        protectedTools: globs("tool", "Tools whose errors stay whole."),
      }),
      trim: group({
        when: oneOf(["over-budget", "always", "never"], "When old tool outputs are stubbed in batches."),
        keepSteps: count(10, 1, "The newest steps, which are never trimmed."),
      }),
    }),
    tui: group({ enabled: flag(true, "Show the pruning status and the summary card.") }),
    storage: oneOf(
      ["global", "local"],
      "Keep journals in OpenCode's data folder, or in the project's .opencode folder.",
    ),
    jumpSummary: oneOf(["ask", "never"], "Whether a jump offers to summarise what it leaves."),
    archiveOnMerge: flag(false, "Archive a branch's session when it is merged."),
    hardCrop: flag(false, "V1 only: also mark cropped results as cleared in OpenCode's storage. Undo reverses it."),
    crop: group({
      minTokens: about("The smallest result that auto-marking takes.", z.prefault(tokens, 10_000)),
      olderThan: count(2, 0, "Auto-marking takes a result only with more steps than this after it."),
      keep: globs("keep", "Tools, main arguments or files that auto-marking leaves alone."),
    }),
    keybinds: about(
      "Keys by command id. A list gives several keys, and false gives none.",
      z.prefault(
        z.record(z.string(), z.union([z.string(), z.array(z.string()), z.literal(false)], KEYS), "an object"),
        {},
      ),
    ),
  },
  "an object",
)

export type Options = z.output<typeof OptionsSchema>

type Fields = Record<PropertyKey, unknown>

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value)

/** Never fails: an option that is misspelt or ill-typed is named in `problems`, and the rest still apply. */
export function parseOptions(raw: unknown): { options: Options; problems: string[] } {
  const defaults = OptionsSchema.parse({})
  if (raw === undefined || raw === null) return { options: defaults, problems: [] }
  if (!isFields(raw)) return { options: defaults, problems: ["The options must be an object. The defaults apply."] }

  const given: Fields = JSON.parse(JSON.stringify(raw))
  const problems: string[] = []
  for (let parsed = OptionsSchema.safeParse(given); ; parsed = OptionsSchema.safeParse(given)) {
    if (parsed.success) return { options: parsed.data, problems }
    const [issue] = parsed.error.issues
    if (!issue) return { options: defaults, problems }
    if (issue.code === "unrecognized_keys") {
      const [key = ""] = issue.keys
      const meant = nearest(key, Object.keys(fieldsAt(defaults, issue.path)))
      problems.push(
        `Unknown option "${[...issue.path, key].join(".")}" is ignored.${meant ? ` Did you mean "${meant}"?` : ""}`,
      )
      delete fieldsAt(given, issue.path)[key]
    } else {
      problems.push(...repair(given, issue))
    }
  }
}

/** Mends letter case and spaces in a word, and otherwise takes the option, or the item of its list, out. */
function repair(given: Fields, issue: z.core.$ZodIssue): string[] {
  const path = issue.path.filter((step) => typeof step === "string")
  const holder = fieldsAt(given, path.slice(0, -1))
  const key = path.at(-1) ?? ""
  const value = holder[key]
  const show = (wrong: unknown) => JSON.stringify(wrong)?.slice(0, 60)
  const place = issue.path.at(-1)
  if (typeof place === "number" && Array.isArray(value)) {
    const item = show(value.splice(place, 1)[0])
    if (issue.code === "custom") return [`Option "${path.join(".")}" leaves out ${item}: ${issue.message}.`]
    return [`Option "${path.join(".")}" must be ${issue.message}, so ${item} is left out.`]
  }
  const words = issue.code === "invalid_value" ? issue.values.map(String) : []
  const word = typeof value === "string" ? value.trim().toLowerCase() : ""
  if (words.includes(word)) {
    holder[key] = word
    return []
  }
  delete holder[key]
  const meant = nearest(word, words)
  const hint = meant ? ` Did you mean "${meant}"?` : ""
  return [`Option "${path.join(".")}" must be ${issue.message}, not ${show(value)}.${hint} Its default applies.`]
}

function fieldsAt(root: Fields, path: readonly PropertyKey[]): Fields {
  return path.reduce<Fields>((fields, step) => {
    const inner = fields[step]
    return isFields(inner) ? inner : {}
  }, root)
}
