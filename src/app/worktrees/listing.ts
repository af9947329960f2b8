import type { App } from "../app.ts"
import type { Worktree } from "./port.ts"

export interface Listed extends Worktree {
  /** `orphaned` has no session. A `displaced` one has a session that is somewhere else. */
  readonly trouble?: "missing" | "broken" | "orphaned" | "displaced"
}

/** The project's worktrees, without those that are gone together with their session. */
export async function listWorktrees({ host, journals }: App, via: string): Promise<Listed[]> {
  const listed: Listed[] = []
  for (const worktree of await journals.worktrees(via).list()) {
    const { state, session, directory } = worktree
    const info = session ? await host.session(session) : undefined
    const misplaced = info ? (info.directory === directory ? undefined : "displaced") : "orphaned"
    const trouble = state === "ready" ? misplaced : state === "removed" ? undefined : state
    if (info || state !== "removed") listed.push({ ...worktree, session: info?.id, trouble })
  }
  return listed
}

const TROUBLES = {
  missing: "was deleted by hand",
  broken: "was left half made or half removed",
  orphaned: "has no session",
  displaced: "is whole, but its session is not in it",
}

/** A row for each, which names what is wrong and its cure. */
export const worktreeRows = (listed: readonly Listed[]): string[] =>
  listed.map(({ id, name, path, state, session, trouble }) => {
    const open = `/ctree worktree open ${id}`
    if (!trouble) return `Worktree ${id} of ${name}: ${state === "ready" ? path : `removed. ${open} brings it back.`}`
    const cure = `${session ? `${open} or ` : ""}/ctree worktree remove ${id}`
    return `⚠ Worktree ${id} of ${name} ${TROUBLES[trouble]}: ${path}. Run ${cure}.`
  })
