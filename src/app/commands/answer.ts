import { cleanText, plural } from "../../core/index.ts"
import { messageOf } from "../errors.ts"
import type { JournalService } from "../journal/service.ts"
import { defaultFile } from "../reports/report.ts"

const LONGEST = { characters: 12_000, lines: 200 }
const OPENING = { characters: 2000, lines: 20 }

/** What `/ctree` leaves in the transcript, which OpenCode keeps for good: all of a short answer, or where a long one is. */
export async function answerWith(journals: JournalService, session: string, said: string): Promise<string> {
  const isJson = said.startsWith('{\n  "report"')
  const lines = said.split("\n")
  const isLong = said.length > LONGEST.characters || (!isJson && lines.length > LONGEST.lines)
  const saved = isLong && (await save(journals, session, said, isJson))
  // Notices would spoil the value, so they wait for the next answer.
  if (isJson) return saved ? JSON.stringify({ ...JSON.parse(said), data: undefined, ...saved }, null, 2) : said
  const notices = (await journals.takeNotices(session, "command")).map((notice) => cleanText(`⚠ ${notice}`))
  if (!saved) return [said, ...notices].join("\n")
  const opening = lines.slice(0, OPENING.lines).join("\n").slice(0, OPENING.characters).toWellFormed()
  const rest =
    "file" in saved
      ? `All ${plural(lines.length, "line")} are in ${saved.file}`
      : `The rest is not shown. ${saved.error}`
  return [opening, `… ${rest}`, ...notices].join("\n")
}

/** Named for the moment, so that an earlier answer still leads to its own text. */
function save(journals: JournalService, session: string, text: string, isJson: boolean) {
  return journals.saveExport(session, defaultFile(session, `answer-${Date.now()}`, isJson), `${text}\n`).then(
    ({ path }) => ({ file: path }),
    (error) => ({ error: cleanText(messageOf(error)) }),
  )
}
