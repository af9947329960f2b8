import { callPort } from "../../app/forwarding.ts"
import { type OpenWorktrees, type Worktrees, worktreesThrough } from "../../app/worktrees/port.ts"
import { quietly } from "../../core/index.ts"
import { globalFolder } from "../folders.ts"
import { boundsOf, realPath } from "./bounds.ts"
import { homeOf, markServed, worktreeAt, worktreesFolder } from "./registry.ts"
import { ProjectSettings } from "./settings.ts"

/** What a server half does about worktrees as it starts. The rest is loaded when it is first used. */
export const worktreesIn =
  (
    directory: string,
    { data = globalFolder(), patienceMs }: { data?: string; patienceMs?: number } = {},
  ): OpenWorktrees =>
  (options) => {
    const own = worktreeAt(directory)
    let unmark = () => {}
    if (own) quietly(() => (unmark = markServed(own)))
    const settings = new ProjectSettings(worktreesFolder(data), realPath(homeOf(directory)), own ? undefined : options)
    let store: Promise<Worktrees> | undefined
    const worktrees = worktreesThrough(async (method, args) => {
      store ??= import("./worktree-store.ts").then(({ createWorktreeStore }) =>
        createWorktreeStore(directory, settings, { data, patienceMs }),
      )
      return callPort(await store, method, args)
    })
    return { worktrees, bounds: own && boundsOf(own, directory), dispose: () => quietly(unmark) }
  }
