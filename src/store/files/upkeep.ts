import { appendFileSync, existsSync, rmSync } from "node:fs"
import { readdir } from "node:fs/promises"
import { join, resolve } from "node:path"
import { Refusal } from "../../app/errors.ts"
import type { Cleared, Erased, Kept } from "../../app/files/port.ts"
import { shownPath } from "../../core/index.ts"
import { inSlices, namesIn, OWNER_ONLY, readText, statOf, writeWhole } from "../disk.ts"
import { forgetWorktree, statesOfWorktree, updateWorktree, worktreesOf } from "../worktrees/registry.ts"
import { capture } from "./capture.ts"
import { erasedFile } from "./coverage.ts"
import { asLines, fieldsOf, lineOf, storeGit } from "./git.ts"
import { fromRoot, isInside } from "./paths.ts"
import { checkoutsOf, type Project } from "./project.ts"
import { readCaptures, readSwaps, removeCaptures, removeSwap, replaceCaptures, saveSwap, treesOf } from "./records.ts"
import { editTree } from "./snapshot.ts"
import { isUnsettled } from "./swap.ts"
import { type State, treeOf } from "./timeline.ts"

export async function sizeOf({ store }: Project): Promise<number> {
  const names = existsSync(store) ? await readdir(store, { recursive: true }) : []
  let bytes = 0
  await inSlices(names, (name) => {
    bytes += statOf(join(store, name))?.size ?? 0
  })
  return bytes
}

export const keptOf = (project: Project): Kept[] =>
  readSwaps(project)
    .filter(({ paths }) => paths.length > 0)
    .map(({ id, at, label, folder, paths }) => ({ swap: id, at, label, folder, here: folder === project.root, paths }))

function statesOf(project: Project): Set<State> {
  const captures = treesOf(project).flatMap((tree) => readCaptures(project, tree))
  return new Set([
    ...captures.flatMap((capture) => (capture.kind === "swap" ? [capture.before, capture.state] : [capture.state])),
    ...readSwaps(project).flatMap(({ before, after }) => [before, after]),
    ...worktreesOf(project).flatMap(statesOfWorktree),
  ])
}

/** Judged as git does, from one of the 256 folders of loose objects. */
export function isUntidy({ store }: Project): boolean {
  const count = (folder: string) => namesIn(join(store, "git/objects", folder)).length
  return count("17") > 16 || count("pack") > 60
}

/** Packs what a state or an index needs, and deletes every other object. Call it, and all below, under every lock. */
export async function collect(project: Project): Promise<void> {
  const gitDir = join(project.store, "git")
  const git = storeGit(gitDir)
  const needed = new Set([...statesOf(project)].flatMap((state) => state.split("-")))
  for (const checkout of checkoutsOf(project)) {
    const isInUse = existsSync(readText(join(checkout, "root"))) && existsSync(join(checkout, "index"))
    const tree = isInUse && (await storeGit(checkout)(["write-tree"]).then(lineOf, () => undefined))
    if (tree) needed.add(tree)
    for (const name of tree ? ["scratch-index"] : ["scratch-index", "index"])
      rmSync(join(checkout, name), { force: true })
  }
  // One object that a power cut lost must not stop all the others from being packed.
  const found = await git(["cat-file", "--batch-check"], { input: asLines([...needed]) })
  const ids = String(found).match(/^\w+(?= (tree|blob) )/gm) ?? []
  writeWhole(join(gitDir, "packed-refs"), asLines(ids.map((id) => `${id} refs/states/${id}`)))
  await git(["repack", "-a", "-d", "-q"])
  await git(["prune", "--expire=now"])
  // Where nothing is needed git makes no new pack, and then leaves the old ones.
  if (ids.length === 0) rmSync(join(gitDir, "objects/pack"), { recursive: true, force: true })
}

export async function forget(project: Project, tree: string): Promise<void> {
  removeCaptures(project, tree)
  for (const swap of readSwaps(project)) if (swap.tree === tree && swap.paths.length === 0) removeSwap(project, swap.id)
  await collect(project)
}

export async function clear(project: Project, everything: boolean, apply: boolean): Promise<Cleared> {
  const kept = keptOf(project)
  const trees = everything ? treesOf(project) : []
  if (apply) {
    const unsettled = checkoutsOf(project)
      .filter(isUnsettled)
      .map((checkout) => readText(join(checkout, "root")))
    // A swap that a kill cut short in another checkout still needs its record to be taken back.
    for (const { id, folder, done } of readSwaps(project))
      if (done || !unsettled.includes(folder) || !existsSync(folder)) removeSwap(project, id)
    for (const tree of trees) removeCaptures(project, tree)
    for (const worktree of worktreesOf(project)) if (worktree.phase === "removed") forgetWorktree(worktree)
    // The index may still hold what the last swap replaced.
    if (everything) dropIndexes(project)
    else await capture(project).catch(() => dropIndexes(project))
    await collect(project)
  }
  return { kept, trees: trees.length, bytes: await sizeOf(project) }
}

function dropIndexes(project: Project): void {
  for (const checkout of checkoutsOf(project)) rmSync(join(checkout, "index"), { force: true })
}

/** A path may be typed from the server's folder or, as the lists of files show it, from the top of the repository. */
export async function erase(project: Project, typed: string, apply: boolean): Promise<Erased> {
  const meant = [project.directory, ""]
    .map((folder) => resolve(project.root, folder, typed))
    .filter((path) => typed && path !== project.root && isInside(project.root, path))
    .map((path) => fromRoot(project.root, path))
  if (meant.length === 0) throw new Refusal(`Name a file or folder inside ${project.root}.`)
  for (const path of new Set(meant)) {
    const found = await erasePath(project, path, false)
    if (found.states > 0 || statOf(join(project.root, path))) return apply ? erasePath(project, path, true) : found
  }
  throw new Refusal(`${shownPath(typed)} is neither on disk nor in any saved state. Check its spelling.`)
}

async function erasePath(project: Project, path: string, apply: boolean): Promise<Erased> {
  const states = [...statesOf(project)]
  const paths = new Set<string>()
  const rewritten = new Map<string, string>()
  for (const tree of new Set(states.map(treeOf))) {
    const found = fieldsOf(await project.git(["ls-tree", "-r", "-z", "--name-only", tree, "--", path]))
    for (const file of found) paths.add(file)
    if (found.length > 0)
      rewritten.set(
        tree,
        apply
          ? await editTree(
              project,
              tree,
              found.map((path) => ({ path })),
            )
          : tree,
      )
  }
  const erased = { paths: [...paths].sort(), states: states.filter((state) => rewritten.has(treeOf(state))).length }
  if (!apply) return erased

  // An editor may have left the last line without its line break.
  appendFileSync(erasedFile(project), `\n${JSON.stringify(path)}\n`, OWNER_ONLY)
  const renamed = (state: State) => state.replace(/^\w+/, (tree) => rewritten.get(tree) ?? tree)
  for (const tree of treesOf(project)) {
    const captures = readCaptures(project, tree).map((capture) => ({
      ...capture,
      ...(capture.kind === "swap" && { before: renamed(capture.before) }),
      state: renamed(capture.state),
    }))
    replaceCaptures(project, tree, captures)
  }
  for (const swap of readSwaps(project)) {
    const left = swap.paths.filter((file) => !paths.has(file))
    saveSwap(project, { ...swap, before: renamed(swap.before), after: renamed(swap.after), paths: left })
  }
  for (const worktree of worktreesOf(project)) {
    const merges = worktree.merges.map(({ swap, state }) => ({ swap, state: renamed(state) }))
    updateWorktree(worktree, { base: renamed(worktree.base), last: renamed(worktree.last), merges })
  }
  dropIndexes(project)
  await collect(project)
  return erased
}
