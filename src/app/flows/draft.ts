import {
  type Entry,
  fittedText,
  formatTokens,
  isReminder,
  type JournalLine,
  type Key,
  orderOf,
  Projection,
  plural,
  type Session,
  startsTurn,
  textTokens,
  totalTokens,
  WindowIndex,
  windowSize,
} from "../../core/index.ts"
import type { App } from "../app.ts"
import { Cancelled, messageOf, Refusal } from "../errors.ts"
import { DRAFTER } from "./prompts.ts"

/** Four characters to a token is an average. Dense text takes more, and a draft that overflows is lost. */
const SAFETY = 0.7

export interface DraftJob {
  /** As in "drafting the record". */
  readonly stage: string
  readonly task: string
  /** The user's own instructions. */
  readonly focus?: string
  readonly entries: readonly Entry[]
  /** Characters of each tool input and result to show. */
  readonly toolChars: number
  readonly mostTokens?: number
}

/** The one way that records, epitaphs and summaries are drafted. Throws `Cancelled` on Esc. */
export async function draft({ host, ui }: App, here: Session, job: DraftJob): Promise<string> {
  const model = here.model ?? here.info?.model ?? here.lastModel
  if (!model || !host.draft)
    throw new Refusal("There is no model to draft with. Pick one in this session and try again.")
  const task = job.focus ? `${job.task}\n\nThe user adds: ${job.focus}` : job.task
  const window = windowSize(here.model)
  const room = (window - Math.min(here.model?.maxOutput || window, window / 4)) * SAFETY - textTokens(DRAFTER + task)
  const transcript = fittedText(job.entries, Math.min(room, job.mostTokens ?? room), job.toolChars)
  const prompt = `<transcript>\n${transcript}\n</transcript>\n\n${task}`

  const run = host.draft.bind(host)
  return ui.during(
    `${job.stage} · ${sizeOf(job.entries)}`,
    async ({ signal, detail }) => {
      const onText = (text: string) =>
        detail(
          [...text.matchAll(/^#+ (.+)\n/gm)]
            .slice(-1)
            .map((match) => match[1])
            .concat(`${formatTokens(text.length)} chars`)
            .join(" · "),
        )
      // Esc has to work even if the host hangs.
      const stopped = new Promise<string>((resolve) => signal.addEventListener("abort", () => resolve("")))
      const reply = run({ session: here.id, model, system: DRAFTER, prompt, signal, onText })
      const outcome = await Promise.race([reply, stopped]).catch((error: unknown) => ({ error }))
      if (signal.aborted) throw new Cancelled()
      if (typeof outcome !== "string")
        throw new Refusal(`The draft failed: ${messageOf(outcome.error).replace(/\.$/, "")}.`)
      if (outcome.trim() === "") throw new Refusal("The draft failed: the model wrote nothing.")
      return outcome.trim()
    },
    { cancellable: true },
  )
}

/** `3 turns · ~14k`. */
export function sizeOf(entries: readonly Entry[]): string {
  const turns = entries.filter(startsTurn).length
  return `${turns > 0 ? plural(turns, "turn") : plural(entries.length, "message")} (~${formatTokens(totalTokens(entries))} tokens)`
}

/**
 * A session after a point, as edited. It runs through compactions, since the messages are still there to read.
 * `seenBy` is a closing at that point, which has dealt with the notes that were there by then.
 */
export function editedAfter(
  { transcript: entries, journal, id: session }: Session,
  point: Key | null,
  seenBy?: JournalLine,
): Entry[] {
  const order = orderOf(point)
  // By place where that is known, since the clock may have been set back.
  const windowIndex = new WindowIndex(entries)
  const pointAt = windowIndex.indexOf(point)
  const isLater = (key: Key | null) => {
    const index = windowIndex.indexOf(key)
    return index === undefined || pointAt === undefined ? orderOf(key) > order : index > pointAt
  }
  const notes = new Set(
    journal.edits.flatMap(({ id, edit, line }) => {
      if (edit.kind === "range") return isLater(edit.to) ? id : []
      // A note that sits on the point itself was there before a fork, unless this session added it.
      const isOwn = line.data.sessionID === session && edit.kind === "note" && edit.after === point
      return edit.kind === "note" &&
        !isReminder(edit) &&
        ((isOwn && line.ts > (seenBy?.ts ?? 0)) || isLater(edit.after))
        ? id
        : []
    }),
  )
  const { sent } = new Projection(entries, journal.edits)
  return sent.filter((entry) =>
    entry.kind === "note" ? notes.has(entry.key) : entry.kind !== "compaction" && isLater(entry.key),
  )
}
