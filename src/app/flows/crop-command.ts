import { callTitle } from "../../core/call.ts"
import {
  autoMarks,
  type CroppableResult,
  type CropRules,
  cropEdits,
  croppableResults,
  PROTECTION_TEXT,
  topResult,
} from "../../core/crop.ts"
import { cropCount } from "../../core/describe.ts"
import { excerpt, formatTokens, plural } from "../../core/format.ts"
import type { Key } from "../../core/key.ts"
import { patternProblem } from "../../core/patterns.ts"
import { type App, look } from "../app.ts"
import { BadArguments, noArguments, parseFlags } from "../commands/arguments.ts"
import { withinLimit } from "../limits.ts"
import { parseAmount } from "../options.ts"
import type { Host } from "../ports.ts"
import { applyCrop, cropPreview, requireServerHalf } from "./crop.ts"

const flag = { type: "boolean" } as const
const value = { type: "string" } as const
const FLAGS = {
  top: flag,
  auto: flag,
  apply: flag,
  "dry-run": flag,
  purge: flag,
  yes: flag,
  "min-tokens": value,
  "older-than": value,
  keep: { type: "string", multiple: true },
} as const

const purgeWarning = ({ eraseResult }: Host) =>
  eraseResult
    ? "--purge erases these results from this session in OpenCode's storage. It cannot be undone. Forks keep their own copies."
    : "--purge erases any copy of these results in our archive, and recall no longer returns them. It cannot be undone. OpenCode keeps its own copy, which no plugin can erase on V2."

export async function crop(app: App, session: string, args: string): Promise<void> {
  const { host, ui } = app
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  noArguments(positionals)
  if (flags.top && flags.auto) throw new BadArguments("Give --top or --auto, not both.")
  if ((flags.apply || flags.purge) && !flags.top && !flags.auto)
    throw new BadArguments(`--${flags.apply ? "apply" : "purge"} needs --top or --auto.`)
  if (flags.yes && !flags.purge) throw new BadArguments("--yes only confirms --purge.")
  await requireServerHalf(app, session)
  if (ui.canAsk && Object.keys(flags).length === 0) return ui.openScreen(session, { kind: "crop", marked: [] })

  const here = await look(app, session)
  const rules: CropRules = {
    minTokens: countFlag("--min-tokens", flags["min-tokens"]) ?? here.options.crop.minTokens,
    olderThan: countFlag("--older-than", flags["older-than"]) ?? here.options.crop.olderThan,
    keep: keepGlobs(here.options.crop.keep, flags.keep),
  }
  const results = croppableResults(here.context, rules, here.directory)
  const marks = flags.top ? [topResult(results)?.call.key ?? []].flat() : autoMarks(results)
  if (ui.canAsk && !flags.top && !flags.apply && !flags["dry-run"] && !flags.purge)
    return ui.openScreen(session, { kind: "crop", marked: marks })

  const edits = cropEdits(here.context, results, marks).filter((edit) => edit.freed > 0)
  if (edits.length === 0) return ui.say(nothingToCrop(results, flags.top ?? false, rules))
  const preview = cropPreview(here, edits)
  if (flags["dry-run"] || (!ui.canAsk && !flags.apply)) {
    const how = flags["dry-run"] ? "" : `\nAdd ${flags.top || flags.auto ? "" : "--auto "}--apply to crop.`
    return ui.show(
      `Would crop ${cropCount(edits)}. Nothing was changed.`,
      preview + how + (flags.purge ? `\n${purgeWarning(host)}` : ""),
    )
  }
  if (!flags.apply && !(await ui.confirm(`Crop ${cropCount(edits)}?`, preview))) return
  if (flags.purge && !flags.yes) {
    if (!ui.canAsk) return ui.show(purgeWarning(host), `${preview}\nNothing was changed. Add --yes to confirm.`)
    if ((await ui.ask('This cannot be undone. Type "purge" to erase the originals'))?.trim().toLowerCase() !== "purge")
      return ui.say("Nothing was changed.")
  }
  if (!ui.canAsk) ui.say(preview)
  await applyCrop(app, here, edits, flags.purge)
}

function countFlag(name: string, typed: string | undefined): number | undefined {
  if (typed === undefined) return undefined
  const amount = parseAmount(typed)
  if (amount && "tokens" in amount) return amount.tokens
  throw new BadArguments(`${name} takes a whole number, not "${excerpt(typed, 30)}".`)
}

function keepGlobs(fromOptions: readonly string[], flags: readonly string[] = []): string[] {
  const typed = flags.map((glob) => withinLimit(glob, "glob").trim())
  const globs = [...fromOptions, ...typed]
  for (const glob of typed) {
    if (glob === "") throw new BadArguments("--keep needs a glob.")
    const problem = patternProblem(glob, globs, "keep")
    if (problem) throw new BadArguments(`--keep ${excerpt(glob, 60)} cannot work: ${problem}.`)
  }
  return globs
}

function nothingToCrop(results: ReadonlyMap<Key, CroppableResult>, isTop: boolean, rules: CropRules): string {
  const [largest] = [...results.values()].sort((a, b) => b.tokens - a.tokens)
  if (!largest) return "Nothing to crop: the model reads no whole tool result here."
  const [protection] = largest.protections
  const why = protection ? `stays because ${PROTECTION_TEXT[protection]}` : "is no longer than its stub"
  const rule = isTop
    ? ""
    : ` --auto takes results of ${formatTokens(rules.minTokens)} tokens or more with over ${plural(rules.olderThan, "step")} after them.`
  return `Nothing to crop. The largest result, ${callTitle(largest.call)} (~${formatTokens(largest.tokens)}), ${why}.${rule} Crop mode in /tree can mark it by hand.`
}
