import { type Decision, decisionsOf, plural } from "../../core/index.ts"
import type { App } from "../app.ts"
import { noArguments, parseFlags } from "../commands/arguments.ts"
import { Refusal } from "../errors.ts"

const DEFAULT_FILE = "ctree-decisions.md"
const NONE = "No decisions on this path yet. /merge on a branch makes one."

export async function showDecisions(app: App, session: string, args: string): Promise<void> {
  const { values, positionals } = parseFlags(args.replace(/(--export)=/i, "$1 "), { export: { type: "boolean" } })
  noArguments(positionals.slice(values.export ? 1 : 0))
  if (values.export) return exportDecisions(app, session, positionals[0])
  if (app.ui.openScreen(session, { kind: "decisions" })) return
  const decisions = await decisionsIn(app, session)
  await app.ui.show(
    tally(decisions),
    sections(
      decisions.toReversed(),
      (heading) => `${heading}:`,
      (text) => text,
    ),
  )
}

export async function exportDecisions(app: App, session: string, path?: string): Promise<void> {
  const decisions = await decisionsIn(app, session)
  const text = `# Decisions\n\n${tally(decisions)}\n\n${sections(decisions, (heading) => `## ${heading}`, asSection)}\n`
  app.ui.say(
    `Exported ${tally(decisions)} to ${await app.journals.saveExport(session, path || DEFAULT_FILE, text)}`,
    "success",
  )
}

async function decisionsIn({ journals }: App, session: string): Promise<Decision[]> {
  const decisions = decisionsOf((await journals.tree(session)).journalOf(session).edits)
  if (decisions.length === 0) throw new Refusal(NONE)
  return decisions
}

function tally(decisions: readonly Decision[]): string {
  const confirmed = decisions.filter((decision) => decision.confirmed).length
  const unread = decisions.length - confirmed
  return (
    plural(confirmed, "confirmed record") +
    (unread > 0 ? ` and ${plural(unread, "unreviewed summary", "unreviewed summaries")}` : "")
  )
}

function sections(
  decisions: readonly Decision[],
  title: (heading: string) => string,
  body: (text: string) => string,
): string {
  const section = (heading: string, confirmed: boolean) => {
    const texts = decisions
      .filter((decision) => decision.confirmed === confirmed)
      .map(({ applied }) => body(applied.edit.text))
    return texts.length > 0 ? [`${title(heading)}\n\n${texts.join("\n\n---\n\n")}`] : []
  }
  return [...section("Confirmed records", true), ...section("Unreviewed summaries", false)].join("\n\n")
}

/** The first line becomes the heading, and the record's own headings move down under it. Code is left as it is. */
const asSection = (text: string): string =>
  `### ${text.replace(/^```[\s\S]*?^```|^#{1,4}(?= )/gm, (found) => (found.startsWith("#") ? `##${found}` : found))}`
