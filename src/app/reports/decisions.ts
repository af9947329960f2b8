import { croppedFor, plural } from "../../core/index.ts"
import { loadSession } from "../app.ts"
import { Refusal } from "../errors.ts"
import type { Report } from "./report.ts"

/** The texts of the records and summaries on a path, oldest first. */
export type Decisions = Record<"confirmed" | "unreviewed", readonly string[]>

export const report: Report<Decisions> = {
  open: ({ ui }, id) => ui.openScreen(id, { kind: "decisions" }),
  async read(app, id, asked) {
    const session = await loadSession(app, id)
    const { decisions } = session
    const texts = (wanted: boolean) =>
      decisions.filter(({ confirmed }) => confirmed === wanted).map(({ applied }) => applied.edit.text)
    return croppedFor(session, asked?.includeCropped).without({ confirmed: texts(true), unreviewed: texts(false) })
  },
  toText: (data) => ({
    title: tally(data),
    rows: [sections(data, (heading, texts) => `${heading}:\n\n${texts.toReversed().join(RULE)}`)],
  }),
  toFile(data) {
    const body = sections(data, (heading, texts) => `## ${heading}\n\n${texts.map(asSection).join(RULE)}`)
    return { name: "ctree-decisions.md", text: `# Decisions\n\n${tally(data)}\n\n${body}\n`, contents: tally(data) }
  },
}

const RULE = "\n\n---\n\n"

/** With none there is nothing to put into words, although a script still gets its empty lists. */
function tally({ confirmed, unreviewed }: Decisions): string {
  if (confirmed.length + unreviewed.length === 0)
    throw new Refusal("No decisions on this path yet. /merge on a branch makes one.")
  const summaries = plural(unreviewed.length, "unreviewed summary", "unreviewed summaries")
  return plural(confirmed.length, "confirmed record") + (unreviewed.length > 0 ? ` and ${summaries}` : "")
}

const sections = (data: Decisions, section: (heading: string, texts: readonly string[]) => string): string =>
  Object.entries({ "Confirmed records": data.confirmed, "Unreviewed summaries": data.unreviewed })
    .flatMap(([heading, texts]) => (texts.length > 0 ? section(heading, texts) : []))
    .join("\n\n")

/** The first line becomes the heading, and the record's own headings move down under it. Code is left as it is. */
const asSection = (text: string): string =>
  `### ${text.replace(/^```[\s\S]*?^```|^#{1,4}(?= )/gm, (found) => (found.startsWith("#") ? `##${found}` : found))}`
