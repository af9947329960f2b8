import { chmodSync, existsSync, mkdirSync, rmSync } from "node:fs"
import { availableParallelism } from "node:os"
import { join } from "node:path"
import { inSlices, statOf } from "../disk.ts"
import { type Captured, capture, startMemo } from "../files/capture.ts"
import { asFields, fieldsOf, lineOf } from "../files/git.ts"
import { locate, type Project, withCheckout } from "../files/project.ts"
import { isUncovered, readSnapshot } from "../files/snapshot.ts"
import { settle } from "../files/swap.ts"
import { copyInto, ignoredToCopy } from "./copy.ts"
import { makeFoldersAbove } from "./host-config.ts"
import { updateWorktree, type WorktreeRecord } from "./registry.ts"

/** A hook is a command that nobody has approved. */
const NO_HOOKS = ["-c", "core.hooksPath=/dev/null"]
/** Workers cost a third more CPU time in all, so on two cores one is as fast. */
const PARALLEL = ["-c", `checkout.workers=${Math.ceil(availableParallelism() / 2)}`]

export const isOnDisk = ({ path, phase }: WorktreeRecord): boolean =>
  phase === "ready" && existsSync(join(path, ".git"))

/** Runs `task` on a fresh capture of a checkout, under its lock. */
export const withCapture = <Value>(project: Project, task: (now: Captured) => Promise<Value>): Promise<Value> =>
  withCheckout(project, async () => {
    settle(project)
    return task(await capture(project))
  })

export const projectOf = (source: Project, { path }: WorktreeRecord): Promise<Project> =>
  locate(path, source.data, source.limits)

/** Brings the record's `last` up to date, if there is still a folder to read. */
export async function saveWorktreeFiles(source: Project, record: WorktreeRecord): Promise<void> {
  if (isOnDisk(record)) await withCapture(await projectOf(source, record), async () => undefined)
}

/**
 * Makes the checkout of a record, with the files of its `last` state. They come from the store and not from a commit,
 * so each is written once, byte for byte, and the worktree's first capture has nothing to read.
 */
export async function checkOut(source: Project, now: Captured, record: WorktreeRecord, patterns: readonly string[]) {
  const { path } = record
  const isKnown = await source.user(["rev-parse", "--quiet", "--verify", `${record.head}^{commit}`], { accept: [1] })
  makeFoldersAbove(record)
  // Git still lists a worktree that was deleted by hand, hence the force.
  const add = ["worktree", "add", "--quiet", "--force", "--detach", "--no-checkout", "--", path]
  await source.user([...NO_HOOKS, ...add, lineOf(isKnown) || now.head])

  const project = await projectOf(source, record)
  const files = await readSnapshot(source, record.last)
  await withCheckout(project, async () => {
    rmSync(join(project.own, "index"), { force: true })
    await Promise.all([
      project.git([...PARALLEL, "read-tree", "--reset", "-u", files.tree], { cwd: path, env: { GIT_WORK_TREE: path } }),
      project.user([...NO_HOOKS, "read-tree", "HEAD"]),
    ])
    await inSlices(files.modes, ([name, mode]) => {
      if (statOf(join(path, name))?.isSymbolicLink() === false) chmodSync(join(path, name), mode)
    })
    startMemo(project, files, now)
  })

  const unsaved = [...files.uncovered].filter(([, why]) => why !== "ignored" && why !== "ours")
  const large = unsaved.filter(([, why]) => why === "large").map(([name]) => name)
  const copied = await copyInto(source.root, path, [...(await ignoredToCopy(source.root, now, patterns)), ...large])
  if (unsaved.length > 0) {
    // To the worktree's own git, a tracked file that the store lacks would look deleted.
    const absent = fieldsOf(await project.user(["ls-files", "-z", "--deleted"]))
    const input = asFields(absent.filter((name) => isUncovered(files, name)))
    await project.user([...NO_HOOKS, "checkout-index", "-z", "--stdin"], { input })
  }
  mkdirSync(join(path, record.within), { recursive: true })
  const ignored = copied.filter((name) => !large.includes(name))
  return {
    record: updateWorktree(record, { phase: "ready", copied: ignored }),
    leftOut: unsaved.map(([name]) => name).filter((name) => !copied.includes(name)),
  }
}
