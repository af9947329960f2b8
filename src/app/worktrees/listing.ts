import { type SessionInfo, sessionName } from "../../core/index.ts"
import type { App } from "../app.ts"
import type { Worktree } from "./port.ts"

const TROUBLES = {
  missing: "was deleted by hand",
  broken: "was left half made or half removed",
  orphaned: "has no session",
  displaced: "is whole, but its session has not finished moving there",
  unrecorded: "had its files merged, but no record landed",
}

export interface Listed extends Worktree {
  readonly trouble?: keyof typeof TROUBLES
}

/** The project's worktrees, each under the name that its branch has now, and with no session if that was deleted. */
export async function namedWorktrees({ host, journals }: App, via: string): Promise<Worktree[]> {
  const tree = await journals.tree(via)
  async function named(worktree: Worktree): Promise<Worktree> {
    const info = worktree.session ? await host.session(worktree.session) : undefined
    return { ...worktree, session: info?.id, name: info ? sessionName(tree, info.id, info) : worktree.name }
  }
  return Promise.all((await journals.worktrees(via).list()).map(named))
}

/** The project's worktrees, without those that are gone together with their session. */
export async function listWorktrees(app: App, via: string): Promise<Listed[]> {
  const listed: Listed[] = []
  for (const worktree of await namedWorktrees(app, via)) {
    const info = worktree.session ? await app.host.session(worktree.session) : undefined
    if (info || worktree.state !== "removed")
      listed.push({ ...worktree, trouble: await troubleOf(app, worktree, info) })
  }
  return listed
}

async function troubleOf({ journals }: App, worktree: Worktree, info?: SessionInfo): Promise<Listed["trouble"]> {
  const { state, directory, lastMerge } = worktree
  if (state !== "ready") return state === "removed" ? undefined : state
  if (!info) return "orphaned"
  if (info.directory !== directory) return "displaced"
  const tree = await journals.tree(info.id)
  const branch = tree.branches.get(info.id)
  if (branch?.worktree?.path !== directory) return "displaced"
  const isJournaled = tree.lines.some(({ type, data }) => type === "files.swapped" && data.swap === lastMerge)
  return lastMerge && !isJournaled && branch.status === "open" ? "unrecorded" : undefined
}

function cureFor({ id, session, trouble, lastMerge }: Listed): string {
  if (trouble === "unrecorded")
    return `Merge that branch again, or take its files out with /ctree files restore ${lastMerge}`
  return `Run ${session ? `/ctree worktree open ${id} or ` : ""}/ctree worktree remove ${id}`
}

/** A row for each, which names what is wrong and its cure. */
export const worktreeRows = (listed: readonly Listed[]): string[] =>
  listed.map((worktree) => {
    const { id, name, path, state, trouble } = worktree
    if (trouble) return `⚠ Worktree ${id} of ${name} ${TROUBLES[trouble]}: ${path}. ${cureFor(worktree)}.`
    return `Worktree ${id} of ${name}: ${state === "ready" ? path : `removed. /ctree worktree open ${id} brings it back.`}`
  })
