import { changedFiles } from "../../core/call.ts"
import { rangeEdit, sentWithin } from "../../core/crop.ts"
import type { Entry } from "../../core/entry.ts"
import { formatTokens } from "../../core/format.ts"
import type { Key } from "../../core/key.ts"
import { widened } from "../../core/pruning/blocks.ts"
import { textTokens } from "../../core/tokens.ts"
import { type App, at, commit, type Here, look } from "../app.ts"
import { Refusal } from "../errors.ts"
import { requireServerHalf } from "./crop.ts"
import { draft, sizeOf } from "./draft.ts"
import { fileList } from "./files.ts"
import { SUMMARY_TASK } from "./prompts.ts"
import { review } from "./review.ts"
import { settled } from "./transcript.ts"

interface Ends {
  readonly from: Key
  readonly to: Key
}

/** Puts a summary that the user has confirmed in place of a run of messages. */
export async function summarizeRange(app: App, session: string, ends: Ends): Promise<void> {
  await requireServerHalf(app, session)
  const here = await settled(app, session)
  const entries = sentWithin(here.context, spanOf(here, ends))
  const files = fileList("Files changed", changedFiles(entries, here.directory))
  const redraft = async () => {
    const body = await draft(app, here, { stage: "summarizing", task: SUMMARY_TASK, entries, toolChars: 2000 })
    return [body, files].filter(Boolean).join("\n\n")
  }
  await review(app, {
    title: "Put this summary in place of the marked rows?",
    heading: `Replaces ${sizeOf(entries)}. Pins and records stay, and u restores it.`,
    text: await redraft(),
    limit: "summary",
    redraft,
    async land(text) {
      const now = await look(app, session)
      const edit = rangeEdit(
        now.context,
        spanOf(now, ends),
        "summary",
        () => `◇ Summary of earlier messages, confirmed by the user\n${text}`,
      )
      await commit(app, { type: "summary.recorded", data: { ...at(now), edits: [edit] } })
      app.ui.say(`◆ Summarized ${sizeOf(entries)} into ~${formatTokens(textTokens(text))}.`, "success")
    },
  })
}

function spanOf({ context }: Here, { from, to }: Ends) {
  const [a, b] = [from, to].map((key) => context.places.indexOf(key))
  if (a === undefined || b === undefined || context.window[Math.min(a, b)]?.kind === "compaction") {
    throw new Refusal(
      "The model no longer reads part of that range. Mark rows of this session, after its last compaction.",
    )
  }
  // A range cannot end on one of our copies: V2 gives them a new time, and a fork's anchor does not count them.
  const isMarked = (entry: Entry, index: number) =>
    index >= Math.min(a, b) && index <= Math.max(a, b) && (entry.kind === "user" || entry.kind === "step")
  const first = context.window.findIndex(isMarked)
  if (first < 0) throw new Refusal("There is no message to summarize in that range. Records stay as they are.")
  return widened(context, { first, last: context.window.findLastIndex(isMarked) })
}
