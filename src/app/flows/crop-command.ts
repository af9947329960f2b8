import {
  autoMarks,
  type CroppableResult,
  type CropRules,
  cropCount,
  cropEdits,
  croppableResults,
  excerpt,
  type FreePlan,
  formatTokens,
  type Key,
  PROTECTION_TEXT,
  parseAmount,
  patternProblem,
  planFree,
  plural,
  type Session,
  titleOf,
  topResult,
} from "../../core/index.ts"
import { type App, loadSession } from "../app.ts"
import { BadArguments, noArguments, parseFlags, SWITCH, VALUE } from "../commands/arguments.ts"
import { withinLimit } from "../errors.ts"
import type { Host } from "../ports.ts"
import { applyCrop, cropPreview, requireServerHalf } from "./crop.ts"

const FLAGS = {
  top: SWITCH,
  auto: SWITCH,
  free: VALUE,
  apply: SWITCH,
  "dry-run": SWITCH,
  purge: SWITCH,
  yes: SWITCH,
  "min-tokens": VALUE,
  "older-than": VALUE,
  keep: { type: "string", multiple: true },
} as const

const purgeWarning = ({ eraseResult, traits }: Host) =>
  eraseResult
    ? "--purge erases these results from this session in OpenCode's storage. It cannot be undone. Forks keep their own copies."
    : `--purge erases any copy of these results in our archive, and recall no longer returns them. It cannot be undone. OpenCode keeps its own copy, which no plugin can erase on ${traits.name}.`

export async function crop(app: App, session: string, args: string): Promise<void> {
  const { host, ui } = app
  const { values: flags, positionals } = parseFlags(args, FLAGS)
  noArguments(positionals)
  if (flags.top && flags.auto) throw new BadArguments("Give --top or --auto, not both.")
  const { free } = flags
  if (free !== undefined && (flags.top || flags.auto || flags.purge || flags["min-tokens"]))
    throw new BadArguments("--free chooses by itself, so it goes without --top, --auto, --min-tokens and --purge.")
  if (flags.purge && !flags.top && !flags.auto) throw new BadArguments("--purge needs --top or --auto.")
  if (flags.apply && !flags.top && !flags.auto && free === undefined)
    throw new BadArguments("--apply needs --top or --auto, or --free N.")
  if (flags.yes && !flags.purge) throw new BadArguments("--yes only confirms --purge.")
  await requireServerHalf(app, session)
  if (Object.keys(flags).length === 0 && ui.openScreen(session, { kind: "crop", marked: [] })) return

  const here = await loadSession(app, session)
  const rules: CropRules = {
    minTokens: countFlag("--min-tokens", flags["min-tokens"]) ?? here.options.crop.minTokens,
    olderThan: countFlag("--older-than", flags["older-than"]) ?? here.options.crop.olderThan,
    keep: keepGlobs(here.options.crop.keep, flags.keep),
  }
  const results = croppableResults(here, rules, here.directory)
  // Only a result can be erased from OpenCode's storage.
  for (const { key, part } of flags.purge ? [...results.values()] : []) if (part) results.delete(key)
  const isToReview = !flags.top && !flags.apply && !flags["dry-run"] && !flags.purge
  const { marks, shortfall } =
    free === undefined
      ? { marks: flags.top ? [topResult(results)?.key ?? []].flat() : autoMarks(results), shortfall: undefined }
      : marksToFree(here, free, rules, isToReview && ui.actor === "tui")
  if (shortfall) await ui.show("That much cannot be freed", shortfall)
  if (isToReview && (marks.length > 0 || !shortfall) && ui.openScreen(session, { kind: "crop", marked: marks })) return
  if (shortfall) return

  const edits = cropEdits(here, results, marks).filter((edit) => edit.freed > 0)
  if (edits.length === 0) return ui.say(nothingToCrop(results, flags.top ?? false, rules))
  const preview = cropPreview(here, edits)
  const would = `Would crop ${cropCount(edits)}. Nothing was changed.`
  const warning = flags.purge ? `\n${purgeWarning(host)}` : ""
  if (flags["dry-run"]) return ui.show(would, preview + warning)
  const say = `${would}\n${preview}\nAdd ${flags.top || flags.auto || free ? "" : "--auto "}--apply to crop.${warning}`
  if (!flags.apply && !(await ui.confirm(`Crop ${cropCount(edits)}?`, preview, { say }))) return
  if (flags.purge && !flags.yes) {
    const unasked = { say: `${purgeWarning(host)}\n${preview}\nAdd --yes to confirm.` }
    const typed = await ui.ask('This cannot be undone. Type "purge" to erase the originals', {}, unasked)
    if (typed?.trim().toLowerCase() !== "purge") return ui.say("Nothing was changed.")
  }
  if (flags.apply) ui.say(preview)
  await applyCrop(app, here, edits, flags.purge)
}

/** The key in the screen. */
export async function askToFree(app: App, session: string): Promise<void> {
  const typed = await app.ui.ask("Free how much?", { placeholder: "25k, or 30% of the context" })
  if (typed?.trim()) await crop(app, session, `--free=${JSON.stringify(typed.trim())}`)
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
  return `Nothing to crop. The largest result, ${titleOf(largest)} (~${formatTokens(largest.tokens)}), ${why}.${rule} Crop mode in /tree can mark it by hand.`
}

const MOST_OBSTACLES = 5

/** `--free 25k` or `--free 30%`, a share of the context as it is now. `shortfall` says what is in the way, if anything. */
function marksToFree(here: Session, typed: string, rules: CropRules, mayTakePrompts: boolean) {
  const amount = parseAmount(typed)
  const wanted = amount && ("tokens" in amount ? amount.tokens : Math.ceil((here.size.tokens * amount.percent) / 100))
  if (!amount || ("tokens" in amount && amount.tokens === 0))
    throw new BadArguments(
      `--free takes tokens or a share of the context, as in 25k or 30%, not "${excerpt(typed, 30)}".`,
    )
  const plan = planFree(here, wanted ?? 0, rules, mayTakePrompts)
  return { marks: plan.marks, shortfall: plan.freed < (wanted ?? 0) ? shortfallOf(plan, wanted ?? 0) : undefined }
}

function shortfallOf({ freed, obstacles }: FreePlan, wanted: number): string {
  const rows = obstacles.slice(0, MOST_OBSTACLES).map(({ reason, tokens, largest }) => {
    return `  ~${formatTokens(tokens)}: ${largest ? `${reason} (largest: ${largest})` : reason}`
  })
  const reach = freed > 0 ? `Only ~${formatTokens(freed)}` : "None"
  const lower = freed > 0 ? `Ask for --free ${freed}, or mark` : "Mark"
  return [
    `${reach} of the ${formatTokens(wanted)} can be freed safely.${rows.length > 0 ? " In the way:" : ""}`,
    ...rows,
    `${lower} more by hand in /tree.`,
  ].join("\n")
}
