// Keeping a tree tidy: what can be done to a branch without touching what any model reads.

import { cleanLine, hasUsersTitle, plural, type Session, standingOf, textLines } from "../../core/index.ts"
import { isAtWork } from "../activity.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { branchName, freeText, noArguments, parseFlags } from "../commands/arguments.ts"
import { Cancelled, Refusal } from "../errors.ts"
import { mendWorktrees, offerReopening } from "../worktrees/opening.ts"
import { offerRemoval } from "../worktrees/removal.ts"

const lineAbout = (app: App, session: Session) => ({ ...lineBase(session), fromSessionID: app.from })

const undoHint = ({ ui }: App) => `${ui.actor === "cli" ? "/ctree undo" : "Undo"} takes it back.`

/** The host cannot answer for a session whose worktree was deleted by hand, until it has left it. */
export async function loadBranch(app: App, id: string): Promise<Session> {
  await mendWorktrees(app, app.from ?? id)
  return loadSession(app, id)
}

function load(app: App, id: string, args: string): Promise<Session> {
  noArguments(parseFlags(args, {}).positionals)
  return loadBranch(app, id)
}

export async function rename(app: App, id: string, args: string): Promise<void> {
  const { ui } = app
  if (args.trim() === "") ui.requireUser("Give the new name.")
  const session = await loadBranch(app, id)
  const was = session.name
  const typed = args.trim() ? freeText(args) : await ui.ask(`Rename ${was}`, { value: was })
  if (typed === undefined) return
  const name = branchName(typed)
  if (name === was) return ui.say("It has that name already.")
  await commit(app, { type: "branch.renamed", data: { ...lineAbout(app, session), name, was } })
  await showName(app, session, name)
  ui.say(`Renamed ${was} to ${name}.`, "success", "⎇")
}

/** A root has no name but its title. A branch's title follows the journal, unless the user has set it. */
export async function showName(app: App, { id, branch }: Session, name: string): Promise<void> {
  const info = await app.host.session(id)
  if (!branch || (info && hasUsersTitle(branch, info))) await setTitle(app, id, name)
}

/** After an undo. The name before may have been a title, which the journal does not keep. */
export async function restoreName(app: App, id: string, name: string): Promise<void> {
  if ((await loadSession(app, id)).name !== name) await setTitle(app, id, name)
}

async function setTitle({ host, journals }: App, id: string, title: string): Promise<void> {
  await host.update(id, { title })
  // Its branches' titles repeat it.
  await journals.wholeTree(id)
}

export async function reopen(app: App, id: string, args: string): Promise<void> {
  const session = await load(app, id, args)
  const { branch, name, info } = session
  const isClosed = branch !== undefined && branch.status !== "open"
  if (!isClosed && !info?.archived) throw new Refusal(`${name} is open already.`)
  if (isClosed) {
    const after = (branch.closedBy ?? branch.opened).id
    await commit(app, { type: "branch.reopened", data: { ...lineAbout(app, session), after } })
  }
  if (info?.archived) await app.host.update(id, { archived: false })
  const record = branch?.mergedThrough === undefined ? "" : " Its record stays, and the next merge covers what is new."
  app.ui.say(`Reopened ${name}.${record}`, "success", "⎇")
  await offerReopening(app, app.from ?? id, id)
}

export async function archive(app: App, id: string, args: string): Promise<void> {
  const { host, ui } = app
  const { name, info, tree } = await load(app, id, args)
  const archived = !info?.archived
  if (archived) await refuseTrunkOrRunning(app, { id, name, tree }, "archive")
  await host.update(id, { archived })
  ui.say(
    archived ? `Archived ${name}. Nothing is lost, and reopening brings it back.` : `${name} is back from the archive.`,
    "success",
    "⎇",
  )
  await (archived ? offerRemoval(app, app.from ?? id, [id]) : offerReopening(app, app.from ?? id, id))
}

async function refuseTrunkOrRunning(app: App, { id, name, tree }: Pick<Session, "id" | "name" | "tree">, verb: string) {
  if (id === tree.trunk) throw new Refusal(`${name} is the trunk. To ${verb} it, make another branch the trunk first.`)
  if (await isAtWork(app.host, id))
    throw new Refusal(`A reply is running in ${name}. Wait for it, or go there and stop it.`)
}

export async function deleteBranch(app: App, id: string, args: string): Promise<void> {
  const { host, ui } = app
  // A fork that is not adopted yet finds its place through this session.
  await app.journals.wholeTree(app.from ?? id)
  const session = await load(app, id, args)
  const { name, tree, branch } = session
  await refuseTrunkOrRunning(app, session, "delete")
  const children = [...tree.branches.keys()].filter(
    (other) => !tree.forgotten.has(other) && tree.livingParentOf(other) === id,
  )
  const text = textLines(
    "Its session and messages are deleted from OpenCode. This cannot be undone. Archive it if you may want it again.",
    children.length > 0 && `${plural(children.length, "branch", "branches")} that came from it will stay, and move up.`,
    branch?.mergedThrough !== undefined && "The record that it merged stays.",
    branch?.worktree &&
      "The files of its worktree stay. If no other branch works there, you are asked about the folder next.",
  )
  if (!(await ui.confirm(`Delete ${name}?`, text))) return
  const typed = await ui.ask(`Type "${name}" to delete it for good`)
  if (typed === undefined) throw new Cancelled()
  const plain = (words: string) => cleanLine(freeText(words)).toLowerCase()
  if (plain(typed) !== plain(name)) throw new Refusal(`That is not "${name}", so nothing was deleted.`)

  // Much can happen while a dialog is open.
  await refuseTrunkOrRunning(app, { id, name, tree: await app.journals.wholeTree(id) }, "delete")
  const next = app.from ?? tree.livingParentOf(id) ?? tree.trunk
  if (!app.from) await ui.goTo(next)
  await host.remove(id)
  ui.say(`Deleted ${name}.`, "success")
  await mendWorktrees(app, next)
  await offerRemoval(app, next, [id])
}

export async function makeTrunk(app: App, id: string, args: string): Promise<void> {
  const session = await load(app, id, args)
  const { name, tree, info } = session
  const standing = info?.archived ? "archived" : standingOf(tree, id)
  if (standing === "trunk") throw new Refusal(`${name} is the trunk already.`)
  if (standing !== "open" && standing !== "former trunk")
    throw new Refusal(`${name} is ${standing}. Reopen it first, and then make it the trunk.`)
  await offerReopening(app, app.from ?? id, id)
  await commit(app, { type: "trunk.set", data: lineAbout(app, await loadSession(app, id)) })
  const files = tree.worktreeOf(id)
    ? "Its files stay in its worktree, and since a trunk is not merged, they reach your checkout only through git."
    : "No message or file has moved."
  app.ui.say(`${name} is now the trunk. ${files} ${undoHint(app)}`, "success", "⎇")
}
