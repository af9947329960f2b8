import {
  changedFiles,
  type Entry,
  formatTokens,
  type Key,
  paragraphs,
  rangeEdit,
  type Session,
  sentWithin,
  textTokens,
  widened,
} from "../../core/index.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { Refusal } from "../errors.ts"
import { requireServerHalf } from "./crop.ts"
import { draft, sizeOf } from "./draft.ts"
import { fileList } from "./files.ts"
import { SUMMARY_TASK } from "./prompts.ts"
import { stopAndReload } from "./replies.ts"
import { review } from "./review.ts"

const HEADING = "◇ Summary of earlier messages, confirmed by the user\n"

interface Ends {
  readonly from: Key
  readonly to: Key
}

/** Puts a summary that the user has confirmed in place of a run of messages. */
export async function summarizeRange(app: App, session: string, ends: Ends): Promise<void> {
  await requireServerHalf(app, session)
  const here = await stopAndReload(app, session)
  const entries = sentWithin(here, spanOf(here, ends))
  const files = fileList("Files changed", changedFiles(entries, here.directory))
  const redraft = async () => {
    const body = await draft(app, here, { stage: "summarizing", task: SUMMARY_TASK, entries, toolChars: 2000 })
    return paragraphs(body, files)
  }
  await review(app, {
    title: "Put this summary in place of the marked rows?",
    heading: `Replaces ${sizeOf(entries)}. Pins and records stay, and undo takes it back.`,
    text: await redraft(),
    limit: "summary",
    redraft,
    async land(text) {
      const now = await loadSession(app, session)
      const edit = { ...rangeEdit(now, spanOf(now, ends), "summary", () => HEADING + text), bodyAt: HEADING.length }
      await commit(app, { type: "summary.recorded", data: { ...lineBase(now), edits: [edit] } })
      const size = formatTokens(textTokens(text))
      app.ui.say(`Summarized ${sizeOf(entries)} into ~${size} tokens. Undo takes it back.`, "success", "◆")
    },
  })
}

function spanOf(here: Session, { from, to }: Ends) {
  const [a, b] = [from, to].map((key) => here.windowIndex.indexOf(key))
  if (a === undefined || b === undefined || here.window[Math.min(a, b)]?.kind === "compaction") {
    throw new Refusal(
      "The model no longer reads part of that range. Mark rows of this session, after its last compaction.",
    )
  }
  // A range cannot end on one of our copies: V2 gives them a new time, and a fork's anchor does not count them.
  const isMarked = (entry: Entry, index: number) =>
    index >= Math.min(a, b) && index <= Math.max(a, b) && (entry.kind === "user" || entry.kind === "step")
  const first = here.window.findIndex(isMarked)
  if (first < 0) throw new Refusal("There is no message to summarize in that range. Records stay as they are.")
  return widened(here, { first, last: here.window.findLastIndex(isMarked) })
}
