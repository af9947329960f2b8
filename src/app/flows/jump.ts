import type { Destination } from "../../core/index.ts"
import {
  callsOf,
  changedFiles,
  type Entry,
  entryKey,
  type Key,
  type NoteEdit,
  noteEdit,
  paragraphs,
  projectPath,
  type Session,
  sharedLength,
  startsTurn,
  textLines,
  tipOf,
  withoutCopies,
} from "../../core/index.ts"
import { type App, commit, loadSession } from "../app.ts"
import { Cancelled, messageOf, Refusal, withinLimit } from "../errors.ts"
import { goalThroughHost } from "../files/earlier-turns.ts"
import { placeIn } from "../files/places.ts"
import type { Place } from "../files/port.ts"
import { offerReopening } from "../worktrees/opening.ts"
import { draft, editedAfter, sizeOf } from "./draft.ts"
import { adoptFiles, fileList, filesLeft, offerFilesNote } from "./files.ts"
import { forkFrom, forkSize, settledLength } from "./fork.ts"
import { SUMMARY_TASK } from "./prompts.ts"
import { stopAndReload } from "./replies.ts"
import { SwapOffer } from "./swap.ts"
import { atTip, syncTranscript } from "./transcript.ts"

export interface Move {
  readonly kind: "switch" | "redo" | "jump"
  readonly target: Session
  /** How many of the target's messages the model will have there. */
  readonly length: number
  readonly prefill?: string
}

/** Stop, draft, move, inject: nothing has moved until the draft is done, so Esc can still call off the move. */
export async function jump(app: App, session: string, to: Destination): Promise<void> {
  const { ui } = app
  const hasFolder = await offerReopening(app, session, to.session)
  const before = await loadSession(app, session)
  const move = await planMove(app, before, to)
  const { target } = move
  if (move.kind === "switch" && target.id === session) return void (await ui.goTo(session))

  const offer = hasFolder ? await offerFiles(app, before, move) : undefined
  const answer = await askHow(app, before, move, await app.host.isBusy(session), offer)
  if (!answer) return
  const kept = target.transcript.slice(0, move.length)
  const here = await (answer.summarize || (offer?.writes && sharesFolder(before, target))
    ? stopAndReload
    : loadSession)(app, session)
  if (offer && !(await offer.stillHolds())) throw new Cancelled()
  if (offer?.answer === "only") {
    await offer.carryOut(`bringing files from ${target.name}`)
    return ui.say(`${offer.outcome} You are still in ${here.name}.`, "success")
  }
  const { left, edited } = leftBehind(here, kept)
  const files = offer ? offer.plan.files.map(({ path }) => path) : guessFiles(here, target, left)

  let summary: NoteEdit | undefined
  let trouble = ""
  try {
    if (answer.summarize)
      summary = noteEdit(
        "summary",
        tipOf(kept),
        await summarize(app, here, edited, offer?.writes ? [] : files, answer.focus),
        heading(here),
      )
  } catch (error) {
    if (error instanceof Cancelled) throw error
    trouble = `${messageOf(error)} You were moved without a summary.`
  }
  const edits = summary ? [summary] : (offer?.noteNow(tipOf(kept)) ?? (await offerFilesNote(app, files, tipOf(kept))))

  let destination = target.id
  async function go() {
    if (move.kind !== "switch") {
      destination = await forkFrom(app, target, { ...move, kind: move.kind, from: session, edits })
      if (offer && (offer.writes || !offer.differs)) await adoptFiles(app, target, [destination])
      const line = offer && (await app.journals.tree(destination)).branches.get(destination)?.opened
      return { session: destination, line }
    }
    if (edits.length === 0) return { session: destination }
    const data = { ...(await atTip(app, destination, edits)), fromSessionID: session }
    return { session: destination, line: (await commit(app, { type: "summary.recorded", data })).line }
  }
  await (offer ? offer.carryOut(`the ${move.kind === "switch" ? "switch to" : "jump in"} ${target.name}`, go) : go())
  if (edits.length > 0) await syncTranscript(app, destination)
  await ui.goTo(destination, move.prefill)
  if (offer?.writes) ui.say(offer.outcome, "success")
  if (trouble) ui.say(trouble, "warning")
}

const sharesFolder = (here: Session, target: Session) => here.directory === target.directory

/** What a session did in a folder of its own is not on the destination's disk. */
const guessFiles = (here: Session, target: Session, left: readonly Entry[]) =>
  sharesFolder(here, target) ? changedFiles(left, here.directory) : []

export function placeOf({ kind, target, length }: Move): Place {
  // A redo goes to the start of the turn whose prompt it leaves out.
  const entries = target.transcript.slice(0, kind === "redo" ? length + 1 : length)
  const at = ({ switch: "tip", redo: "start", jump: "end" } as const)[kind]
  return placeIn(target, entries, at)
}

async function offerFiles(app: App, here: Session, move: Move): Promise<SwapOffer | undefined> {
  const { target } = move
  const isShared = sharesFolder(here, target)
  const offer =
    (await SwapOffer.of(app, here, { kind: "place", tree: target.tree.id, place: placeOf(move) }, target)) ??
    (isShared ? await offerEarlierFiles(app, here, target.transcript.slice(0, move.length)) : undefined)
  const only = isShared && { only: "files only, and stay here" }
  return offer?.offering({ leave: "leave them as they are", bring: "bring them", ...only })
}

async function offerEarlierFiles(app: App, here: Session, kept: readonly Entry[]): Promise<SwapOffer | undefined> {
  const files = await app.journals.files(here.id)
  const goal = files && (await goalThroughHost(files, here, kept).catch(() => undefined))
  return goal && SwapOffer.of(app, here, goal)
}

export async function planMove(app: App, here: Session, to: Destination): Promise<Move> {
  const key = to.key === undefined ? undefined : entryKey(to.key)
  const target = await holderOf(app, here, to.session, key)
  const entries = target.transcript
  const index = key === undefined ? entries.length - 1 : entries.findIndex((entry) => entry.key === key)
  const entry = entries[index]
  if (key !== undefined && !entry) {
    throw new Refusal(
      "That message is no longer in the session. If OpenCode's own undo hides it, /redo brings it back.",
    )
  }
  if (key !== undefined && entry && startsTurn(entry))
    return { kind: "redo", target, length: index, prefill: entry.text }
  const isTip = entries.slice(index + 1).every((later) => later.kind === "copy")
  if (isTip) return { kind: "switch", target, length: entries.length }
  return { kind: "jump", target, length: Math.min(index + 1, await settledLength(app, target)) }
}

/** What a session has lost, by being deleted or to OpenCode's own undo, lives on in the forks that copied it. */
async function holderOf(app: App, here: Session, session: string, key: Key | undefined): Promise<Session> {
  if (session === here.id || (key !== undefined && !(await app.host.session(session)))) return here
  const there = await loadSession(app, session)
  const holds = ({ transcript }: Session) => transcript.some((entry) => entry.key === key)
  return !holds(there) && holds(here) ? here : there
}

/** The part of the current session that the destination does not share: as stored, and as its model reads it. */
function leftBehind(here: Session, kept: readonly Entry[]) {
  const own = withoutCopies(here.transcript)
  const shared = sharedLength(own, withoutCopies(kept))
  const left = own.slice(shared)
  return { left, edited: left.length > 0 ? editedAfter(here, tipOf(own.slice(0, shared))) : [] }
}

/** One question, which is also the confirmation. */
async function askHow(
  { ui }: App,
  here: Session,
  move: Move,
  isBusy: boolean,
  offer: SwapOffer | undefined,
): Promise<{ summarize: boolean; focus?: string } | undefined> {
  const { kind, target, length } = move
  const title = {
    switch: `Switch to ${target.name}?`,
    redo: "Fork & prefill this turn?",
    jump: "Fork & continue from here?",
  }[kind]
  const { left, edited } = leftBehind(here, target.transcript.slice(0, length))
  const { size, warning } = forkSize(target, length, target.model)
  const pending =
    target.info?.revertedFrom &&
    "That session has a pending OpenCode undo. Run /redo there first if you want those messages."
  const offersSummary = here.options.jumpSummary !== "never" && edited.length > 0
  const stoppers = [offersSummary && "a summary", offer?.differs && sharesFolder(here, target) && "the files"].filter(
    Boolean,
  )
  const ifSummarized = stoppers.length > 0 ? `, unless you ask for ${stoppers.join(" or ")}` : ""
  const running = isBusy && `The reply that is running here carries on${ifSummarized}.`
  const text = textLines(
    running,
    size,
    warning && `⚠ ${warning}`,
    pending,
    !offer && filesLeft(changedFiles(left, here.directory)),
  )
  if (!offersSummary) return (await (offer ?? ui).confirm(title, text)) ? { summarize: false } : undefined

  const stops = isBusy ? " · stops the reply" : ""
  const choices = [
    { value: "none", title: "No summary", detail: "start clean · nothing carried over" },
    {
      value: "summary",
      title: kind === "switch" ? "Summarize what you are leaving" : "Summarize everything below this point",
      detail: `covers ${sizeOf(edited)}${stops}`,
    },
    { value: "custom", title: "Summarize with a custom prompt", detail: `the same, with your own focus${stops}` },
  ]
  for (;;) {
    const answer = await (offer ?? ui).choose(title, choices, text)
    if (answer !== "custom") return answer === undefined ? undefined : { summarize: answer === "summary" }
    const focus = await ui.ask("What should the summary focus on?")
    if (focus !== undefined) return { summarize: true, focus: withinLimit(focus, "note", "focus").trim() }
  }
}

async function summarize(
  app: App,
  here: Session,
  entries: readonly Entry[],
  changed: readonly string[],
  focus: string | undefined,
): Promise<string> {
  const body = await draft(app, here, { stage: "summarizing", task: SUMMARY_TASK, focus, entries, toolChars: 500 })
  const reads = callsOf(entries).filter((call) => call.effect === "read" && call.status === "ok")
  const read = [...new Set(reads.flatMap((call) => call.paths).map((path) => projectPath(path, here.directory)))]
  const lists = [
    fileList(
      "Files read",
      read.filter((path) => !changed.includes(path)),
    ),
    fileList("Files changed, and still changed on disk", changed),
  ]
  return paragraphs(withinLimit(body, "summary"), ...lists)
}

const heading = (here: Session) =>
  `◇ Summary of another branch of this conversation (${here.name}), which the user explored before coming here. They have not reviewed it.\n\n`
