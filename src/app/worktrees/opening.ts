// Giving a branch a worktree. The order is such that a kill at any point leaves at most a worktree with nobody in it.
import {
  dotted,
  listSome,
  noteEdit,
  plural,
  type Session,
  type SessionInfo,
  shownPath,
  type Tree,
} from "../../core/index.ts"
import { isAtWork } from "../activity.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { Cancelled, messageOf, Refusal } from "../errors.ts"
import type { Place } from "../files/port.ts"
import { type ForkPlan, forkFrom } from "../flows/fork.ts"
import { syncTranscript } from "../flows/transcript.ts"
import { lastLines, mayRun, runIn } from "./consent.ts"
import { namedWorktrees } from "./listing.ts"
import type { Made, Outcome, Worktree, Worktrees } from "./port.ts"

export interface Prepared extends Made {
  readonly setup?: Outcome
}

/** For what makes a worktree: without saved files there would be no base to merge from, and nothing to reopen. */
export async function worktreesFor({ journals }: App, session: string): Promise<Worktrees> {
  if (!(await journals.about(session)).hasServerHalf)
    throw new Refusal("Worktrees need the server half. Add the plugin to the server's opencode.json.")
  if (!(await journals.files(session)))
    throw new Refusal("Worktrees need saved files, which are off here. Set the option files.enabled to true.")
  return journals.worktrees(session)
}

/** A worktree for each name, set up. They start from the disk, or from the files of `place`. */
export async function prepareWorktrees(
  app: App,
  source: Session,
  names: readonly string[],
  place?: Place,
): Promise<Prepared[]> {
  const { ui } = app
  const worktrees = await worktreesFor(app, source.id)
  const runsSetup = await mayRun(app, worktrees, "setup")
  const made: Made[] = []
  try {
    for (const name of names) {
      const create = (from?: Place) =>
        ui.during(`making a worktree for ${name}`, () =>
          from ? worktrees.create(name, { tree: source.tree.id, place: from }) : worktrees.create(name),
        )
      const worktree = (await create(place)) ?? ((await acceptsDisk(app)) && (await create()))
      if (!worktree) throw new Cancelled()
      made.push(worktree)
    }
    const ids = made.map(({ id }) => id)
    const outcomes = runsSetup ? await runIn(app, worktrees, "setup", ids) : []
    return made.map((worktree, at) => ({ ...worktree, setup: outcomes[at] }))
  } catch (error) {
    await Promise.all(made.map((worktree) => dropUnused(worktrees, worktree)))
    throw error
  }
}

function acceptsDisk({ ui }: App): Promise<boolean> {
  const none = "No files were saved for that turn."
  const say = `${none} The worktree starts from the files on disk.`
  return ui.confirm("Start from the files on disk?", `${none} They may be newer than what the model has seen.`, {
    answer: true,
    say,
  })
}

/** Takes back the making of a worktree that no session has worked in. If that fails, the doctor lists it. */
const dropUnused = (worktrees: Worktrees, { id }: Worktree): Promise<void> =>
  worktrees
    .losses(id)
    .then((losses) => worktrees.remove(id, losses))
    .catch(() => undefined)

/** Forks for a worktree that is waiting, and leaves none behind if OpenCode refuses. */
export async function forkFor(app: App, source: string, plan: ForkPlan, worktree: Worktree): Promise<string> {
  try {
    // It is read again, since a running session has gone on while the worktree was made.
    return await forkFrom(app, await loadSession(app, source), plan)
  } catch (error) {
    await dropUnused(app.journals.worktrees(source), worktree)
    throw error
  }
}

/** OpenCode's redo would put the files that it took from one folder into the other. */
export function refuseIfUndoPending(info: SessionInfo | undefined): void {
  if (info?.revertedFrom)
    throw new Refusal(
      `"${info.title}" cannot change folders while OpenCode's own undo is pending. Run /redo or send a message there first.`,
    )
}

/** For a session that is to be given a worktree as it is, without being forked. */
export async function refuseIfUnmovable({ host, journals }: App, { id, info, branch, name }: Session): Promise<void> {
  refuseIfUndoPending(info)
  if (await isAtWork(host, id))
    throw new Refusal("A session cannot move while it is working. Wait for the reply, or stop it.")
  const own = branch?.worktree
  if (own && (await journals.worktrees(id).list()).some((worktree) => worktree.id === own.id))
    throw new Refusal(`${name} already has a worktree. /ctree worktree open brings it back if it is closed.`)
}

/** Takes a session out of a worktree that is gone or about to go, since a host cannot answer for it there. */
export async function moveOut({ host, journals }: App, via: string, session: string, { id, home }: Worktree) {
  await host.move(session, host.traits.undoCrossesMoves ? await journals.worktrees(via).closedFolder(id) : home)
}

/** Moves an idle session into a worktree, or refuses and has `back` move it out. `via` is a session that stays put. */
async function moveInto(
  { host, journals, ui }: App,
  via: string,
  session: string,
  worktree: Worktree,
  back: () => Promise<void>,
): Promise<void> {
  try {
    await ui.during("moving the session", async () => {
      await host.move(session, worktree.directory)
      if (!(await journals.worktrees(via).isServed(worktree.id)))
        throw new Error("this plugin did not start there, so nothing would guard your checkout")
    })
  } catch (error) {
    await back()
    throw new Refusal(
      `The branch ${worktree.name} stays in the shared folder, and was sent nothing: ${messageOf(error)}. List the plugin in the global config, or by a path that holds in any folder.`,
    )
  }
}

/** Makes a new worktree the session's own, and tells its model. If the move fails, the worktree goes again. */
export async function settleIn(app: App, via: string, session: string, worktree: Made): Promise<void> {
  const worktrees = app.journals.worktrees(via)
  const from = (await app.host.session(session))?.directory ?? worktree.home
  await worktrees.assign(worktree.id, session)
  await moveInto(app, via, session, worktree, () => app.host.move(session, from)).catch(async (error) => {
    await worktrees.assign(worktree.id, null)
    await dropUnused(worktrees, worktree)
    throw error
  })
  await announce(app, session, worktree, from)
}

async function announce(app: App, session: string, { id, directory }: Worktree, from: string): Promise<void> {
  const here = await loadSession(app, session)
  const text = `You now work in ${directory}, a git worktree with its own copy of the project. Earlier messages name paths in ${from}: use the same paths in the worktree, in shell commands too, and leave the other folder alone.`
  const edits = [noteEdit("files", here.tip, text, "◇ ")]
  await commit(app, { type: "worktree.added", data: { ...lineBase(here), edits, worktree: id, path: directory } })
  await (await app.journals.files(session))?.adopt(here.tree.id, [session])
  await syncTranscript(app, session)
}

/** Puts a branch and its forks back in their worktree, which is made again if it is gone. Gives what to tell the user. */
export async function reopen(app: App, via: string, worktree: Worktree & { session: string }): Promise<string> {
  const { host, journals } = app
  const { id, session, name, state, directory } = worktree
  const isIn = state === "ready" && (await host.session(session))?.directory === directory
  const made = isIn ? { ...worktree, copied: [], leftOut: [] } : await remake(app, via, worktree)
  const tree = await journals.tree(session)
  for (const other of await residentsOf(app, tree, id))
    if (other.directory === made.home && !other.revertedFrom && !(await host.isBusy(other.id)))
      await host.move(other.id, made.directory)
  const owner = made.session ? await host.session(made.session) : undefined
  const told = owner && tree.branches.get(owner.id)?.worktree?.path
  if (owner && told !== made.directory) await announce(app, owner.id, made, told ?? made.home)
  await showSetupFailure(app, made)
  return `${name} is in its worktree again, with its files. ${whereabouts(made)}`
}

async function remake(app: App, via: string, worktree: Worktree & { session: string }): Promise<Prepared> {
  const { host, ui } = app
  const { id, session, name, state } = worktree
  refuseIfUndoPending(await host.session(session))
  if (state !== "ready") await moveOut(app, via, session, worktree)
  if (await host.isBusy(session)) throw new Refusal(`${name} is still working. Wait for it, or stop it.`)
  const worktrees = await worktreesFor(app, via)
  const runsSetup = state !== "ready" && (await mayRun(app, worktrees, "setup"))
  const made = await ui.during(`opening the worktree of ${name}`, () => worktrees.reopen(id))
  const [setup] = runsSetup ? await runIn(app, worktrees, "setup", [id]) : []
  await moveInto(app, via, session, made, () => moveOut(app, via, session, made))
  return { ...made, setup }
}

/** The branch that a worktree was made for, and its forks. */
async function residentsOf({ host }: App, tree: Tree, worktree: string): Promise<SessionInfo[]> {
  const ids = [...tree.branches.keys()].filter((id) => tree.worktreeOf(id) === worktree)
  return (await Promise.all(ids.map((id) => host.session(id)))).filter((info) => info !== undefined)
}

/** The branch's worktree, if it has one and is not in it. */
export async function closedWorktree(app: App, via: string, session: string) {
  const { host, journals } = app
  const id = (await journals.tree(via)).worktreeOf(session)
  const worktree = id && (await namedWorktrees(app, via)).find((worktree) => worktree.id === id)
  const info = worktree && (await host.session(session))
  if (!worktree || !info) return undefined
  return worktree.state === "ready" && info.directory === worktree.directory ? undefined : { ...worktree, session }
}

/** Before the user goes to a branch. If they decline, they can still read it, and its model can write nothing. Gives false then. */
export async function offerReopening(app: App, via: string, session: string): Promise<boolean> {
  await mendWorktrees(app, via)
  const worktree = await closedWorktree(app, via, session)
  if (!worktree) return true
  const { name } = worktree
  const say = `The worktree of ${name} is closed. /ctree worktree open ${worktree.id} brings it back with its files.`
  const text = "It comes back with the files that it last had. Without it you can read the branch, but not work in it."
  const agrees = await app.ui.confirm(`Open the worktree of ${name} again?`, text, { say })
  if (agrees) app.ui.say(await reopen(app, via, worktree), "success")
  return agrees
}

/** Before a branch's files are copied: with its worktree closed, the disk that it sees is another branch's. */
export async function requireFolder(app: App, via: string, session: string): Promise<void> {
  if (!(await offerReopening(app, via, session))) throw new Cancelled()
}

/** Goes to a session and touches no shared file. */
export async function visit(app: App, via: string, session: string): Promise<void> {
  await offerReopening(app, via, session)
  await app.ui.goTo(session)
}

export function whereabouts({ directory, copied, leftOut }: Made): string {
  const named = (paths: readonly string[]) => listSome(paths.map(shownPath), 8)
  return dotted(
    `Worktree: ${directory}`,
    copied.length > 0 && `copied ${plural(copied.length, "ignored item")}: ${named(copied)}`,
    leftOut.length > 0 && `not copied: ${named(leftOut)}`,
  )
}

export const setupFailed = ({ setup }: Prepared): boolean => setup !== undefined && setup.result !== "passed"

export async function showSetupFailure({ ui }: App, worktree: Prepared): Promise<void> {
  const { setup, name, directory } = worktree
  if (setup && setupFailed(worktree))
    await ui.show(`worktree.setup ${setup.result} for ${name}`, `${lastLines(setup, 30)}\n\nMend it in ${directory}.`)
}

/** Catches up with what was deleted: sessions leave a worktree that is gone, and one whose branch is gone passes on. */
export async function mendWorktrees(app: App, via: string): Promise<void> {
  const tree = await app.journals.tree(via)
  const ids = new Set(tree.branches.values().map(({ worktree }) => worktree?.id))
  if (!ids.values().some(Boolean)) return
  for (const worktree of (await namedWorktrees(app, via)).filter(({ id }) => ids.has(id))) {
    if (worktree.session && worktree.state !== "missing") continue
    const residents = await residentsOf(app, tree, worktree.id)
    for (const { id } of worktree.state === "missing" ? residents : []) await moveOut(app, via, id, worktree)
    // An owner's merge brings all that the folder holds, so it is not given to one of several rivals.
    const [heir, ...rivals] = residents.filter(({ id }) => tree.branches.get(id)?.status === "open")
    if (!worktree.session && heir && rivals.length === 0) await passOn(app, via, worktree, heir.id)
  }
}

async function passOn(app: App, via: string, { id, directory }: Worktree, heir: string): Promise<void> {
  const data = { ...lineBase(await loadSession(app, heir)), worktree: id, path: directory }
  await commit(app, { type: "worktree.added", data })
  await app.journals.worktrees(via).assign(id, heir)
}
