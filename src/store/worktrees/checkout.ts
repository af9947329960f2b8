import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync } from "node:fs"
import { rm } from "node:fs/promises"
import { dirname, join } from "node:path"
import { Refusal } from "../../app/errors.ts"
import type { Losses } from "../../app/worktrees/port.ts"
import { type Captured, capture, startMemo } from "../files/capture.ts"
import { changesBetween } from "../files/diff.ts"
import { inSlices, statOf } from "../files/disk.ts"
import { asFields, fieldsOf, lineOf } from "../files/git.ts"
import { announced } from "../files/lock.ts"
import { locate, type Project, withCheckout } from "../files/project.ts"
import { newID, saveSwap } from "../files/records.ts"
import { isUncovered, readSnapshot } from "../files/snapshot.ts"
import { runningFolder, settle } from "../files/swap.ts"
import { copyInto, ignoredToCopy } from "./copy.ts"
import { updateWorktree, type WorktreeRecord } from "./registry.ts"

/** A hook is a command that nobody has approved. */
const NO_HOOKS = ["-c", "core.hooksPath=/dev/null"]
/** Git's default is one process. */
const PARALLEL = ["-c", "checkout.workers=0"]

export const isOnDisk = ({ path, phase }: WorktreeRecord): boolean =>
  phase === "ready" && existsSync(join(path, ".git"))

/** Runs `task` on a fresh capture of a checkout, under its lock. */
export const withCapture = <Value>(project: Project, task: (now: Captured) => Promise<Value>): Promise<Value> =>
  withCheckout(project, async () => {
    settle(project)
    return task(await capture(project))
  })

const projectOf = (source: Project, { path }: WorktreeRecord): Promise<Project> =>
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
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 })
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

async function lossesIn(project: Project, record: WorktreeRecord, now: Captured): Promise<Losses> {
  const isMereCopy = (name: string) => {
    const both = [record.path, record.home].map((root) => join(root, name))
    const [ours, theirs] = both.map(statOf)
    if (!ours?.isFile() || !theirs?.isFile() || ours.size !== theirs.size) return false
    return readFileSync(join(record.path, name)).equals(readFileSync(join(record.home, name)))
  }
  const names = new Set([...now.uncovered.keys(), ...record.copied.filter((name) => statOf(join(record.path, name)))])
  const log = ["log", "--no-show-signature", "--format=%h %s", "--ignore-missing", "HEAD", "--not"]
  const commits = lineOf(await project.user([...log, "--branches", "--tags", "--remotes", record.baseHead, "--"]))
  return { files: [...names].filter((name) => !isMereCopy(name)).sort(), commits: commits ? commits.split("\n") : [] }
}

export async function lossesOf(source: Project, record: WorktreeRecord): Promise<Losses> {
  if (!isOnDisk(record)) {
    // Without its link to the repository, nothing in the folder can be saved.
    const isUnlinked = record.phase === "ready" && existsSync(record.path)
    return { files: isUnlinked ? [`${record.path}/`] : [], commits: [] }
  }
  const project = await projectOf(source, record)
  return withCapture(project, (now) => lossesIn(project, record, now))
}

export async function removeCheckout(source: Project, record: WorktreeRecord, seen: Losses): Promise<void> {
  function refuseMore({ files, commits }: Losses): void {
    if (files.some((name) => !seen.files.includes(name)) || commits.some((commit) => !seen.commits.includes(commit)))
      throw new Refusal(`The worktree of ${record.name} has changed since you saw the list, so it stays. Try again.`)
  }
  if (isOnDisk(record)) {
    const project = await projectOf(source, record)
    if (existsSync(join(project.userGitDir, "locked")))
      throw new Refusal(`The worktree of ${record.name} is locked. Run git worktree unlock ${record.path} first.`)
    await withCapture(project, async (now) => {
      if (announced(runningFolder(project)).some((pid) => pid !== process.pid))
        throw new Refusal(`Another OpenCode server is working in the worktree of ${record.name}. Stop it first.`)
      refuseMore(await lossesIn(project, record, now))
      await keep(source, updateWorktree(record, {}))
    })
  } else {
    refuseMore(await lossesOf(source, record))
    if (record.phase === "ready") await keep(source, record)
  }
  await deleteFolder(source, record)
  updateWorktree(record, { phase: "removed" })
}

/** Lists the worktree's changes among what swaps replaced, so that they can be restored with no journal or session. */
async function keep(source: Project, record: WorktreeRecord): Promise<void> {
  const { name, home, head, base, last } = record
  const [from, to] = await Promise.all([readSnapshot(source, base), readSnapshot(source, last)])
  const paths = (await changesBetween(source, from.tree, to.tree)).map(({ path }) => path)
  const label = `removal of the worktree of ${name}`
  if (paths.length > 0)
    saveSwap(source, {
      id: newID(),
      at: Date.now(),
      label,
      folder: home,
      head,
      before: last,
      after: base,
      paths,
      done: true,
    })
  updateWorktree(record, { phase: "removing" })
}

/** Call it only for a worktree that is saved, or that nobody has worked in. */
export async function deleteFolder(source: Project, { path, home }: WorktreeRecord): Promise<void> {
  await rm(path, { recursive: true, force: true })
  // For a folder that is gone this only takes it off git's list, where it may never have been. `prune` would take others'.
  await source.user(["worktree", "remove", "--force", "--force", "--", path], { cwd: home, accept: [128] })
  await rm(dirname(path), { recursive: true, force: true })
}
