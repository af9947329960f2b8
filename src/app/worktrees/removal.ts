import { listSome, plural, type SessionInfo, shownPath } from "../../core/index.ts"
import { isAtWork } from "../activity.ts"
import type { App } from "../app.ts"
import { messageOf, Refusal } from "../errors.ts"
import { namedWorktrees } from "./listing.ts"
import { moveOut, refuseIfUndoPending } from "./opening.ts"
import type { Losses, Worktree } from "./port.ts"

interface Removal {
  readonly worktree: Worktree
  readonly losses: Losses
}

const MOST_LISTED = 200

const isIn = ({ path }: Worktree, { directory = "" }: SessionInfo) =>
  directory === path || directory.startsWith(`${path}/`) || directory.startsWith(`${path}\\`)

/** The sessions that work in it. It refuses while one of them is running, or is another open branch. */
async function occupants({ host, journals }: App, via: string, worktree: Worktree): Promise<SessionInfo[]> {
  const sessions = (await host.sessions(via)).filter((info) => isIn(worktree, info))
  const tree = await journals.tree(via)
  const stays = `The worktree of ${worktree.name} stays`
  for (const info of worktree.state === "ready" ? sessions : []) {
    const { id, title } = info
    refuseIfUndoPending(info)
    if (await isAtWork(host, id)) throw new Refusal(`${stays}, since "${title}" is still working in it. Stop it first.`)
    if (id !== worktree.session && !info.archived && tree.branches.get(id)?.status === "open")
      throw new Refusal(`${stays}, since the open branch "${title}" works in it. Merge or discard that first.`)
  }
  return sessions
}

function lossLines({ worktree, losses: { files, commits } }: Removal): string[] {
  return [
    `${worktree.name}: ${worktree.path}`,
    files.length > 0 &&
      `  ⚠ Deletes for good, being ignored or unsaved: ${listSome(files.map(shownPath), MOST_LISTED)}`,
    commits.length > 0 && `  ⚠ Leaves ${plural(commits.length, "commit")} on no branch, for git to collect:`,
    ...commits.slice(0, MOST_LISTED).map((commit) => `    ${commit}`),
  ].filter((line) => line !== false)
}

async function remove(app: App, via: string, { worktree, losses }: Removal): Promise<void> {
  const { host, journals } = app
  const sessions = await occupants(app, via, worktree)
  for (const { id } of sessions) await moveOut(app, via, id, worktree)
  try {
    await journals.worktrees(via).remove(worktree.id, losses)
  } catch (error) {
    if (error instanceof Refusal && worktree.state === "ready")
      for (const { id, directory = worktree.directory } of sessions) await host.move(id, directory)
    throw error
  }
}

/** Saves each worktree, lists what cannot be saved, and removes them on the user's word. One refusal stops no other. */
export async function askToRemove(app: App, via: string, all: readonly Worktree[], apply = false): Promise<void> {
  const { ui, journals } = app
  const warn = (error: unknown) => ui.say(messageOf(error), "warning")
  const removals: Removal[] = []
  for (const worktree of all) {
    await occupants(app, via, worktree)
      .then(() => ui.during("saving the worktree's files", () => journals.worktrees(via).losses(worktree.id)))
      .then((losses) => removals.push({ worktree, losses }), warn)
  }
  if (removals.length === 0) return
  const [what, them] = removals.length > 1 ? [`${removals.length} worktrees`, "them"] : ["the worktree", "it"]
  const back = removals.every(({ worktree }) => worktree.session)
    ? "come back when you open the branch again"
    : "/ctree files kept lists their changes for a restore"
  const saved = `The files that git does not ignore are saved, and ${back}.`
  const text = [...removals.flatMap(lossLines), "", saved].join("\n")
  const choices = [
    { value: false, title: `Keep ${them}`, detail: "/ctree worktree lists what is kept" },
    { value: true, title: `Remove ${them}` },
  ]
  const ids = removals.map(({ worktree }) => worktree.id).join(" ")
  const say = apply ? text : `${text}\nTo remove ${them}, run /ctree worktree remove ${ids} --apply`
  if (!(await ui.choose(`Remove ${what}?`, choices, text, { answer: apply, say }))) return
  const removed: string[] = []
  for (const removal of removals) {
    const { name } = removal.worktree
    await ui
      .during(`removing the worktree of ${name}`, () => remove(app, via, removal))
      .then(() => removed.push(name), warn)
  }
  const noun = removed.length > 1 ? "worktrees" : "worktree"
  if (removed.length > 0) ui.say(`Removed the ${noun} of ${listSome(removed, 5)}.`, "success")
}

/**
 * Offers to remove the worktrees of sessions that were closed, archived or deleted. `via` is a session of the tree that still
 * exists. It never rejects, since what closed them stands whatever happens here.
 */
export async function offerRemoval(app: App, via: string, sessions: readonly string[]): Promise<void> {
  try {
    const tree = await app.journals.tree(via)
    const ids = sessions.flatMap((session) => tree.worktreeOf(session) ?? [])
    // A fork works in its source's worktree, which may still be wanted.
    const isWanted = ({ session }: Worktree) =>
      session !== undefined &&
      (session === tree.trunk || (!sessions.includes(session) && tree.branches.get(session)?.status === "open"))
    const all = ids.length > 0 ? await namedWorktrees(app, via) : []
    await askToRemove(
      app,
      via,
      all.filter((worktree) => ids.includes(worktree.id) && worktree.state !== "removed" && !isWanted(worktree)),
    )
  } catch (error) {
    app.ui.say(`The worktrees stay (${messageOf(error)}). /ctree worktree lists them.`, "warning")
  }
}
