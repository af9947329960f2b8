import {
  type Branch,
  cleanLine,
  type Entry,
  entriesAfter,
  type Key,
  listSome,
  orderOf,
  type Session,
  sentences,
  standingOf,
} from "../../core/index.ts"
import { type App, commit, cutNote, lineBase, loadSession } from "../app.ts"
import { Refusal, withinLimit } from "../errors.ts"
import { goalAt } from "../files/places.ts"
import { closedWorktree } from "../worktrees/opening.ts"
import { offerRemoval } from "../worktrees/removal.ts"
import { editedAfter } from "./draft.ts"
import { filesChangedBy, filesLeft, offerFilesNote } from "./files.ts"
import { SwapOffer } from "./swap.ts"
import { atTip, syncTranscript } from "./transcript.ts"

/** A branch that is about to be merged or discarded. */
export interface Closing {
  readonly here: Session
  readonly branch: Branch
  readonly name: string
  /** The parent or, if that was deleted, the nearest ancestor that is left. */
  readonly trunk: Session
  /** What no record covers yet, as its model reads it. */
  readonly entries: readonly Entry[]
  /** Changed since the anchor or the last merge. */
  readonly files: readonly string[]
  /** The start of the branch is out of sight, so more files may have changed. */
  readonly isCut: boolean
  /** The fields of the line that close it, as far as the user has seen it. */
  readonly data: { branchID: string; through: string | null; follows: string | null; fromSessionID?: string }
  /** A sentence about its open children, or nothing. */
  readonly children: string
}

export async function closingOf(app: App, here: Session): Promise<Closing> {
  const { branch, tree, tip } = here
  const name = here.name
  if (here.id === tree.trunk && (branch || app.from))
    throw new Refusal(
      `${name} is the trunk, which is never merged or discarded. Pick a branch, or start one with /branch.`,
    )
  if (!branch && here.id !== tree.trunk)
    throw new Refusal(`${name} is a former trunk, with no parent to return to. Archive it to put it away.`)
  if (!branch) throw new Refusal("No open branch here. Start one with /branch.")
  // A child's record is news too, although it adds no message.
  const closedAt = branch.closedAt ?? null
  if (branch.closedBy && !here.isCutAfter(closedAt) && editedAfter(here, closedAt, branch.closedBy).length === 0) {
    throw new Refusal(
      `${name} is already ${branch.status}. Carry on in it and merge again, or reopen it${app.from ? "" : " with /ctree reopen"}.`,
    )
  }
  const trunk = await livingAncestor(app, here)
  const start = branch.mergedThrough ?? lastKnownTo(trunk, here)
  const own = entriesAfter(here.transcript, start)
  const open = tree
    .childrenOf(branch.session)
    .filter((child) => standingOf(tree, child.session) === "open" && !tree.forgotten.has(child.session))
  return {
    here,
    branch,
    name,
    trunk,
    entries: editedAfter(here, start, branch.status === "squashed" ? branch.closedBy : undefined),
    files: await filesChangedBy(app, here, own),
    isCut: here.isCutAfter(start),
    data: { branchID: branch.session, through: tip, follows: branch.closedBy?.id ?? null, fromSessionID: app.from },
    children:
      open.length > 0
        ? `Its own branches stay open: ${listSome(
            open.map((child) => child.name ?? "an unnamed fork"),
            6,
          )}.`
        : "",
  }
}

/** The branch's anchor or, past deleted parents, the point where their turns began: the trunk never saw those either. */
function lastKnownTo(trunk: Session, { tree, id }: Session): Key | null {
  const path = tree.pathTo(id)
  const between = path.slice(path.indexOf(trunk.id) + 1).flatMap((id) => tree.branches.get(id) ?? [])
  return between.map((link) => link.mergedThrough ?? link.anchor).sort((a, b) => orderOf(a) - orderOf(b))[0] ?? null
}

async function livingAncestor(app: App, { tree, id }: Session): Promise<Session> {
  for (const ancestor of [...tree.pathTo(id).slice(0, -1).reverse(), tree.trunk]) {
    if (await app.host.session(ancestor)) return loadSession(app, ancestor)
  }
  throw new Refusal(
    "The sessions that this branch came from were deleted, so it has nowhere to return to. Carry on here.",
  )
}

/** One question, about the files where they differ and else for a note. Gives the note, or `undefined` for no. */
async function askToDiscard({ ui }: App, name: string, typedNote: string, offer: SwapOffer | undefined) {
  if (offer?.differs) {
    const choices = [
      { value: "discard", title: "Discard" },
      ...(typedNote ? [] : [{ value: "note", title: "Discard with a note" }]),
    ]
    const answer = await offer.choose(`Discard ${name}?`, choices, "", { answer: "discard" })
    if (answer !== "note") return answer && typedNote
  }
  return typedNote || ui.ask(`Discard ${name}? Add a note, or leave it blank`, {}, { answer: "" })
}

export async function discard(
  app: App,
  { here, name, trunk, files, isCut, data, children }: Closing,
  typedNote: string,
): Promise<void> {
  const { ui } = app
  // What it did in another folder never reached its parent's.
  const isApart =
    here.branch?.worktree !== undefined ||
    here.directory !== trunk.directory ||
    (await closedWorktree(app, trunk.id, trunk.id)) !== undefined
  const unsaved = isApart ? [] : files
  const user = app.from ? await loadSession(app, app.from) : undefined
  // A user who is in another folder has no files to get back in this one.
  const isUserHere = user !== undefined && here.tree.worktreeOf(user.id) === here.tree.worktreeOf(here.id)
  const next = isUserHere ? user : trunk
  const offer = isApart ? undefined : await SwapOffer.of(app, user ?? here, goalAt(next, next.transcript), next)
  offer?.offering({ leave: "leave them as they are", bring: `bring those of ${next.name}` })
  const note = await askToDiscard(app, name, typedNote, offer)
  if (note === undefined) return
  const closed = { ...data, note: cleanLine(withinLimit(note, "note")) }
  const edits = await offerFilesNote(app, offer ? [] : unsaved, trunk.tip)
  const where = edits.length > 0 ? await atTip(app, trunk.id, edits) : lineBase(trunk)
  async function close() {
    const { line } = await commit(app, { type: "branch.closed", data: { ...where, ...closed } })
    return { session: next.id, line }
  }
  await (offer ? offer.carryOut(`the discard of ${name}`, close) : close())
  if (edits.length > 0) await syncTranscript(app, trunk.id)
  if (!app.from) await ui.goTo(trunk.id)
  const cut = isCut && !offer && !isApart && cutNote("Other files may have changed too, as the search for them covers")
  const stay = offer?.differs && `The files stay as they are. /ctree files in ${next.name} brings its own.`
  ui.say(sentences(`Discarded ${name}.`, offer ? offer.outcome || stay : filesLeft(unsaved), cut, children), "success")
  await offerRemoval(app, trunk.id, [here.id])
}
