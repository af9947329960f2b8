import {
  describeAction,
  type EditId,
  excerpt,
  formatTokens,
  isClosing,
  isPurge,
  type JournalLine,
  type Key,
  nextRedo,
  nextUndo,
  orderOf,
  parseTag,
  plural,
  type Reversible,
  reachOf,
  type Session,
  type SessionEdit,
  sentences,
  swapToReverse,
  type Tree,
  textLines,
  totalFreed,
} from "../../core/index.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { BadArguments, noArguments, parseFlags, SWITCH } from "../commands/arguments.ts"
import { Refusal } from "../errors.ts"
import { offerReopening } from "../worktrees/opening.ts"
import { offerRemoval } from "../worktrees/removal.ts"
import { forkFrom, forkSize } from "./fork.ts"
import { restoreName, showName } from "./manage.ts"
import { pin } from "./marks.ts"
import { stopAll } from "./replies.ts"
import { restoreStep } from "./revise.ts"
import { SwapOffer } from "./swap.ts"
import { syncTranscript } from "./transcript.ts"

const FLAGS = { apply: SWITCH } as const

export async function undo(app: App, session: string, args: string): Promise<void> {
  const { values, positionals } = parseFlags(args, FLAGS)
  const [block, ...extra] = positionals
  noArguments(extra)
  const ref = block === undefined ? undefined : parseTag(block)
  if (block !== undefined && ref?.kind !== "block")
    throw new BadArguments(`"${excerpt(block, 40)}" is not a block such as b2.`)
  const here = await loadSession(app, session)
  if (ref) return restoreEdits(app, here, blockEdits(here, ref.number))

  const { journal } = here
  const next = nextUndo(here.tree, session, (line) => !here.lapseOf(journal.editsOf(line.id)))
  if (next) return undoLine(app, here, next, values.apply)
  const purged = journal.lines.some(isPurge)
  throw new Refusal(`Nothing to undo in this session.${purged ? " A purge cannot be undone." : ""}`)
}

export async function redo(app: App, session: string, args: string): Promise<void> {
  const { values, positionals } = parseFlags(args, FLAGS)
  noArguments(positionals)
  const here = await loadSession(app, session)
  const next = nextRedo(here.tree, session)
  if (!next) {
    // A row is restored with the undo key, so this is where its user will try to hide it again.
    const last = nextUndo(here.tree, session, () => false)?.line
    const hint = last?.type === "edit.restored" ? ` Undo takes back ${describeAction(last, here.tree)}.` : ""
    throw new Refusal(`Nothing to redo in this session.${hint}`)
  }
  const { action } = next
  const what = describeAction(action, here.tree)
  const offer = await offerFiles(app, here, action, next.owner, true)
  if (
    offer?.differs &&
    !(await offer.confirm(`Redo ${what}?`, "", unaskedAbout(offer, `Redoing ${what}`, values.apply)))
  )
    return
  await reverse(app, here, next, action, true, offer)
  const moves =
    action.type === "branch.opened" ||
    (isClosing(action) && !wasOnRow(action, here)) ||
    (action.type === "files.swapped" && action.data.fromSessionID)
  if (action.data.sessionID === next.owner && moves) await app.ui.goTo(next.owner)
  app.ui.say(`Redid ${what}. ${offer?.outcome ?? ""}`.trim(), "success", "↷")
}

/** From a row of the screen. */
export async function restore(app: App, session: string, ids: readonly EditId[], only?: Key): Promise<void> {
  const here = await loadSession(app, session)
  if (!only || !ids[0] || !(await restoreStep(app, here, ids[0], only))) return restoreEdits(app, here, ids)
  app.ui.say(`Restored one step, ~${formatTokens(await tokensBack(app, here))} tokens.`, "success", "↶")
}

function blockEdits({ journal }: Session, number: number): EditId[] {
  const block = journal.edits.find(({ edit, active }) => active && edit.kind === "range" && edit.block === number)
  if (!block) throw new Refusal(`There is no block b${number} to restore. /ctree report lists them.`)
  return [block.id]
}

async function restoreEdits(app: App, here: Session, ids: readonly EditId[]): Promise<void> {
  const { journal, resolved, windowIndex } = here
  const asked = journal.edits.filter((applied) => applied.active && ids.includes(applied.id))
  const [first] = asked
  if (!first) throw new Refusal("That is already restored, so nothing was changed.")
  if (asked.some(({ line }) => isPurge(line))) throw new Refusal("A purge cannot be undone.")
  if (isClosing(first.line)) return undoLine(app, here, { line: first.line, owner: here.id })

  // What the user wants of a block that a later block dropped is its summary, and only a pin brings that back.
  const isAbsorbed = resolved.ranges.some((range) => range.absorbed && range.applied.id === first.id)
  if (isAbsorbed && asked.length === 1 && first.line.type === "prune.applied" && !resolved.pins.has(first.id)) {
    await pin(app, here, first.id)
    return app.ui.say("A later block covers its messages, so its summary is back, pinned.", "success", "↶")
  }

  const targets = [...new Set(asked.flatMap((applied) => [applied, ...journal.stubsOf(applied)]))]
  await commit(app, {
    type: "edit.restored",
    data: { ...lineBase(here), targets: targets.map((applied) => applied.id) },
  })
  await syncTranscript(app, here.id)
  if (!targets.some((applied) => windowIndex.reaches(applied)))
    return offerWayBack(app, here, targets, "It is restored")
  const back = await tokensBack(app, here)
  if (back <= 0 && totalFreed(targets.map(({ edit }) => edit)) > 0)
    return app.ui.say(`Restored. ${STILL_COVERED}`, "info", "↶")
  const done = back > 0 ? `Restored ~${formatTokens(back)} tokens.` : `Took back ${plural(targets.length, "edit")}.`
  app.ui.say(done, "success", "↶")
}

const STILL_COVERED = "The model does not get it yet, since a wider range still covers it. Restore that one too."

/** What the model gets now that it did not get in `before`. */
const tokensBack = async (app: App, before: Session): Promise<number> =>
  before.hidden - (await loadSession(app, before.id)).hidden

async function offerFiles(app: App, here: Session, action: JournalLine, owner: string, isRedo: boolean) {
  const swap = swapToReverse(here.tree, action, owner, isRedo)
  // The swap was made in its owner's folder, which is not the user's if they are in a worktree.
  const offer =
    swap === undefined
      ? undefined
      : await SwapOffer.of(app, here, { kind: "undo", swap }, await loadSession(app, owner))
  if (swap && !offer) app.ui.say("The files that this replaced are not at hand, so the disk stays as it is.", "warning")
  return offer?.offering({ bring: isRedo ? "bring them again" : "put them back", leave: "leave them as they are" })
}

/** With nobody to ask, files are written only on `--apply`, and conflict markers never. */
function unaskedAbout(offer: SwapOffer | undefined, doing: string, apply = false) {
  if (!offer?.differs) return { answer: true }
  const list = `${doing} would change:\n${offer.listing}\nNothing was changed.`
  if (offer.answer === "stop") return { say: `${list} To take conflict markers or leave the files, do it in the TUI.` }
  return apply ? { answer: true } : { say: `${list} Add --apply to do it.` }
}

async function undoLine(app: App, here: Session, target: Reversible, apply?: boolean): Promise<void> {
  const { ui, host } = app
  const { line, owner } = target
  const what = describeAction(line, here.tree)
  const back = line.data.sessionID === owner ? wayBack(line, here.tree) : undefined
  const offer = await offerFiles(app, here, line, owner, false)
  const unasked = unaskedAbout(offer, `Undoing ${what}`, apply)
  if (!(await (offer ?? ui).confirm(`Undo ${what}?`, back?.outcome ?? "Redo brings it back.", unasked))) return
  const racers = back && line.type === "race.started" ? line.data.branches : []
  if (racers.length > 0) await stopAll(app, racers)
  await reverse(app, here, target, line, false, offer)

  const edits = owner === here.id ? here.journal.editsOf(line.id) : []
  const isMoot = !back && edits.length > 0 && !edits.some((applied) => here.windowIndex.reaches(applied))
  if (isMoot && here.window[0]?.kind === "compaction") return offerWayBack(app, here, edits, `Undid ${what}`)
  const goal = wasOnRow(line, here) ? undefined : back?.session
  if (goal && goal !== here.id && (await host.session(goal))) {
    await offerReopening(app, here.id, goal).catch((error) =>
      ui.say(error instanceof Refusal ? error.message : "Its worktree stays closed.", "warning"),
    )
    await ui.goTo(goal)
  }
  const isCovered =
    line.type !== "edit.revised" && totalFreed(edits.map(({ edit }) => edit)) > 0 && (await tokensBack(app, here)) <= 0
  ui.say(sentences(`Undid ${what}.`, back?.outcome, offer?.outcome, isCovered && STILL_COVERED), "success", "↶")
  await offerRemoval(app, owner, back && line.type === "branch.opened" ? [owner] : racers)
}

/** Closing a branch from its row leaves the user where they are, and so do undoing and redoing that. */
const wasOnRow = (line: JournalLine, here: Session): boolean => isClosing(line) && line.data.fromSessionID === here.id

function wayBack(line: JournalLine, tree: Tree): { session: string | undefined; outcome: string } | undefined {
  // A later closing keeps the branch closed.
  if (isClosing(line) && tree.branches.get(line.data.branchID)?.closedBy?.id !== line.id) return undefined
  if (line.type === "branch.opened")
    return { session: line.data.fromSessionID, outcome: "The branch counts as abandoned, and its session stays." }
  if (line.type === "files.swapped" && line.data.fromSessionID)
    return { session: line.data.fromSessionID, outcome: "You go back to where you were." }
  if (line.type === "race.started")
    return {
      session: line.data.sessionID,
      outcome: "Its branches are stopped and count as abandoned. Their sessions stay.",
    }
  if (line.type === "branch.closed") return { session: line.data.branchID, outcome: "The branch reopens." }
  if (line.type !== "decision.recorded") return undefined
  const { length } = line.data.losers
  const reopens = ["The branch reopens", "Both branches reopen"][length] ?? `All ${length + 1} branches reopen`
  return { session: line.data.branchID, outcome: `${reopens}, and the model no longer gets the record.` }
}

/** Writes the line that takes `target` back, and lets the host's storage follow. */
async function reverse(
  app: App,
  here: Session,
  { line, owner }: Reversible,
  action: JournalLine,
  isRedo: boolean,
  offer: SwapOffer | undefined,
): Promise<void> {
  const there = await loadSession(app, owner)
  async function takeBack() {
    await commit(app, { type: "action.undone", data: { ...lineBase(there), target: line.id } })
    return { session: owner, line: action, reversed: !isRedo }
  }
  const label = `${isRedo ? "redoing" : "undoing"} ${describeAction(action, here.tree)}`
  await (offer ? offer.carryOut(label, takeBack) : takeBack())
  if (action.type === "decision.recorded" && action.data.sessionID === owner && here.options.archiveOnMerge) {
    await app.host.update(action.data.branchID, { archived: isRedo }).catch(() => undefined)
  }
  if (action.type === "branch.renamed")
    await (isRedo ? showName(app, there, action.data.name) : restoreName(app, owner, action.data.was))
  const isHard = there.journal.lines.some((other) => other.type === "crop.applied" && other.data.hard)
  if (isHard) await syncTranscript(app, owner)
}

/** A compaction has replaced the messages, so only a branch from before it can have them back. */
async function offerWayBack(app: App, here: Session, edits: readonly SessionEdit[], done: string): Promise<void> {
  const { ui } = app
  const moot = `${done}, but OpenCode has compacted those messages since, so the model's view stays the same.`
  const reach = edits.reduce((latest, { edit }) => Math.max(latest, orderOf(reachOf(edit))), 0)
  const length = here.transcript.findIndex(
    (entry) => entry.kind === "compaction" && entry.done && entry.created > reach,
  )
  const say = `${moot} To get them back, branch from before the compaction in /tree.`
  if (length <= 0) return ui.say(say, "warning")
  const now = await loadSession(app, here.id)
  const { size, warning } = forkSize(now, length, now.model)
  if (!(await ui.confirm("Branch from before the compaction?", textLines(moot, size, warning), { say }))) return
  await ui.goTo(await forkFrom(app, now, { length, kind: "jump", from: here.id }))
}
