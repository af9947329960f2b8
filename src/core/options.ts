// Every option, with its default and its line in the docs.

import * as z from "zod/mini"
import type { Limit } from "./analysis/size.ts"
import { type PatternKind, patternProblem } from "./policy/patterns.ts"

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

const GLOBS = `a list of globs of 1 to ${LIMITS.glob} characters`
const globList = z.array(z.string(GLOBS).check(z.trim(), z.minLength(1, GLOBS), z.maxLength(LIMITS.glob, GLOBS)), GLOBS)

const globs = (kind: PatternKind, description: string) => {
  const eachWorks = z.superRefine((list: string[], { addIssue }) => {
    list.forEach((item, place) => {
      const message = patternProblem(item, list, kind)
      if (message) addIssue({ code: "custom", message, path: [place], input: item })
    })
  })
  return about(description, z.prefault(globList.check(eachWorks), []))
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

const SECONDS = "a whole number from 1 to 86400"

const shellCommand = (description: string) =>
  about(description, z.optional(z.string("a shell command").check(z.trim())))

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
        enabled: flag(true, "With each trim or prune, stub results that a later call repeats or covers."),
        protectedTools: globs("tool", "Tools that deduplication leaves alone."),
      }),
      purgeErrors: group({
        enabled: flag(true, "With each trim or prune, shorten old error output."),
        turns: count(4, 0, "User messages that must follow an error first."),
        protectedTools: globs("tool", "Tools whose errors stay whole."),
      }),
      trim: group({
        when: oneOf(
          ["over-budget", "always", "never"],
          "When the rules trim old steps, duplicates and errors, in batches.",
        ),
        keepSteps: count(10, 1, "The newest steps, which are never trimmed."),
      }),
    }),
    boundThinking: about(
      'By model, as in {"gateway/*": false}: whether its provider refuses thinking after an edit. The route and the catalogue decide for the rest.',
      z.prefault(z.record(z.string().check(z.trim(), z.minLength(1)), z.boolean("true or false"), "an object"), {}),
    ),
    tui: group({ enabled: flag(true, "Show the pruning status and the summary card.") }),
    storage: oneOf(
      ["global", "local"],
      "Keep journals in OpenCode's data folder, or in the project's .opencode folder.",
    ),
    files: group({
      enabled: about(
        "Save a git project's files at each turn, so that they can follow branches. On, unless OpenCode's snapshots are off.",
        z.optional(z.boolean("true or false")),
      ),
    }),
    worktree: group({
      copy: about(
        "Ignored files to copy into a new worktree, as globs. OpenCode's own config is always copied.",
        z.prefault(globList, [".env", ".env.*"]),
      ),
      setup: shellCommand("A shell command to run in each new worktree, once you have approved it."),
      check: shellCommand("A shell command whose result /compare shows, once you have approved it."),
      timeout: about(
        "The seconds after which setup or check is ended.",
        z.prefault(z.int(SECONDS).check(z.minimum(1, SECONDS), z.maximum(86_400, SECONDS)), 600),
      ),
    }),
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
