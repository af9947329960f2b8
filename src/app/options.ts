import type * as z from "zod/mini"
import { type Options, OptionsSchema } from "../core/index.ts"
import { takeDcpSettings } from "./dcp-settings.ts"
import { didYouMean, quoted } from "./spelling.ts"

type Fields = Record<PropertyKey, unknown>

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value)

/** Never fails: an option that is misspelt or ill-typed is named in `problems`, and the rest still apply. */
export function parseOptions(raw: unknown): { options: Options; problems: string[] } {
  const defaults = OptionsSchema.parse({})
  if (raw === undefined || raw === null) return { options: defaults, problems: [] }
  if (!isFields(raw)) return { options: defaults, problems: ["The options must be an object. The defaults apply."] }

  const given: Fields = JSON.parse(JSON.stringify(raw))
  const problems = takeDcpSettings(given)
  for (let parsed = OptionsSchema.safeParse(given); ; parsed = OptionsSchema.safeParse(given)) {
    if (parsed.success) return { options: parsed.data, problems }
    const [issue] = parsed.error.issues
    if (!issue) return { options: defaults, problems }
    if (issue.code === "unrecognized_keys") {
      const [key = ""] = issue.keys
      const hint = didYouMean(key, Object.keys(fieldsAt({ ...defaults, files: { enabled: true } }, issue.path)), quoted)
      problems.push(`Unknown option "${[...issue.path, key].join(".")}" is ignored.${hint}`)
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
  const hint = didYouMean(word, words, quoted)
  return [`Option "${path.join(".")}" must be ${issue.message}, not ${show(value)}.${hint} Its default applies.`]
}

function fieldsAt(root: Fields, path: readonly PropertyKey[]): Fields {
  return path.reduce<Fields>((fields, step) => {
    const inner = fields[step]
    return isFields(inner) ? inner : {}
  }, root)
}
