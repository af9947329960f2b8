import {
  excerpt,
  fileLine,
  formatBytes,
  formatTime,
  listSome,
  plural,
  type Session,
  shownPath,
  someRows,
} from "../../core/index.ts"
import { type App, loadSession } from "../app.ts"
import { BadArguments, noArguments, parseFlags, SWITCH } from "../commands/arguments.ts"
import { Refusal } from "../errors.ts"
import { goalAt } from "../files/places.ts"
import type { Goal, Kept, Plan, SharedFiles } from "../files/port.ts"
import { FILES_OFF } from "../files/wording.ts"
import { giveReport, REPORT_FLAGS, type Report } from "../reports/report.ts"
import { didYouMean } from "../spelling.ts"
import { SwapOffer } from "./swap.ts"

const FLAGS = { apply: SWITCH, all: SWITCH, ...REPORT_FLAGS } as const
const WORDS = ["kept", "restore", "clear", "erase"]
const MOST_KEPT = 30

interface Call {
  readonly app: App
  readonly here: Session
  readonly files: SharedFiles
  /** Shows what would happen, and asks unless `--apply` has answered. */
  agrees(title: string, text: string): Promise<boolean>
}

/** `/ctree files`: this session's files, and the upkeep of what is saved. */
export async function filesCommand(app: App, session: string, args: string): Promise<void> {
  const { values, positionals } = parseFlags(args, FLAGS)
  const [typed = "", subject = ""] = positionals
  const word = typed.toLowerCase()
  if (word && !WORDS.includes(word))
    throw new BadArguments(`Unexpected "${excerpt(typed, 40)}".${didYouMean(word, WORDS)}`)
  const needs = { restore: "an id from /ctree files kept", erase: "a path" }[word]
  if (needs && !subject) throw new BadArguments(`Give ${needs}.`)
  noArguments(positionals.slice(needs ? 2 : 1))
  if (values.all && word !== "clear") throw new BadArguments("--all goes only with clear.")
  const isReport = Object.keys(REPORT_FLAGS).some((flag) => flag in values)
  if (isReport && (values.apply || (word && word !== "kept")))
    throw new BadArguments("--json and --out go only with kept, or alone.")

  const files = await app.journals.files(session)
  if (!files) throw new Refusal(FILES_OFF)
  const status = await files.status()
  if (!status.available) throw new Refusal(status.reason)
  const agrees = async (title: string, text: string) =>
    values.apply ??
    app.ui.confirm(title, text, { say: `${title}\n${text}\nNothing was changed. Add --apply to do it.` })
  const here = await loadSession(app, session)
  const call = { app, here, files, agrees }

  if (word === "kept") return giveReport(keptReport(files), app, session, values, "files-kept")
  if (isReport) return giveReport(differenceReport(call), app, session, values, "files")
  if (word === "clear") return clear(call, values.all ?? false)
  if (word === "erase") return erase(call, subject)
  if (word === "restore")
    return put(call, { kind: "restore", swap: subject }, `the files kept as ${excerpt(subject, 40)}`)
  return put(call, goalAt(here, here.transcript), `the files of ${here.name}`)
}

async function put({ app, here, agrees }: Call, goal: Goal, what: string): Promise<void> {
  const offer = await SwapOffer.of(app, here, goal)
  if (!offer && goal.kind === "restore")
    throw new Refusal("Nothing is kept under that id. /ctree files kept lists them.")
  if (!offer) throw new Refusal("No files are saved for this session's last turn. They will be after its next one.")
  const asFar = offer.plan.skipped.length > 0 ? ", as far as they can be written" : ""
  if (!offer.differs) return app.ui.say(`The disk holds ${what}${asFar}. ${offer.listing}`.trim())
  if (!(await agrees(`Put ${what} on disk?`, offer.listing))) return
  await offer.offering({ bring: "bring them" }).carryOut(`bringing ${what}`)
  app.ui.say(`${offer.outcome}\nUndo takes that back.`, "success")
}

const keptReport = (files: SharedFiles): Report<{ kept: readonly Kept[] }> => ({
  read: async () => ({ kept: await files.kept() }),
  toText: ({ kept }) => ({ title: "Replaced files that are kept", rows: [keptText(kept)] }),
})

const differenceReport = ({ here, files }: Call): Report<{ plan: Plan | null }> => ({
  read: async () => ({ plan: (await files.preview(goalAt(here, here.transcript))) ?? null }),
  toText: ({ plan }) => ({
    title: plan ? `${plural(plan.files.length, "file")} would change` : "No files are saved for the last turn.",
    rows: plan?.files.map(fileLine) ?? [],
  }),
})

function keptText(kept: readonly Kept[]): string {
  if (kept.length === 0) return "Nothing is kept."
  const rows = kept.map(({ swap, at, label, paths, here, folder }) => {
    const where = here ? "" : ` in ${folder}`
    return `${swap} · ${formatTime(at)} · ${label}${where}: ${listSome(paths.map(shownPath), 5)}`
  })
  return someRows(rows, MOST_KEPT, "older ones").join("\n")
}

async function clear({ app, files, agrees }: Call, everything: boolean): Promise<void> {
  const { kept, trees } = await files.clear({ everything, apply: false })
  if (kept.length === 0 && trees === 0) return app.ui.say("There is nothing to clear.")
  const states = trees > 0 ? `\nThe saved files of every turn of ${plural(trees, "tree")} go too.` : ""
  if (!(await agrees("Clear these for good?", keptText(kept) + states))) return
  const { bytes } = await app.ui.during("clearing", () => files.clear({ everything, apply: true }))
  app.ui.say(`Cleared. Saved files now take ${formatBytes(bytes)}.`, "success")
}

async function erase({ app, files, agrees }: Call, path: string): Promise<void> {
  const { paths, states } = await files.erase(path, { apply: false })
  const what = `${listSome(paths.map(shownPath), 20) || shownPath(path)}, in ${plural(states, "saved state")}`
  if (!(await agrees("Erase for good?", `${what}. It stays on disk, and is never saved again.`))) return
  await app.ui.during("erasing", () => files.erase(path, { apply: true }))
  app.ui.say(`Erased ${what}.`, "success")
}
