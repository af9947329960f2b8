import { createHash } from "node:crypto"
import { createReadStream, existsSync } from "node:fs"
import { rm } from "node:fs/promises"
import { join } from "node:path"
import { Refusal } from "../../app/errors.ts"
import type { Losses } from "../../app/worktrees/port.ts"
import { statOf } from "../disk.ts"
import type { Captured } from "../files/capture.ts"
import { fieldsOf, type Git, lineOf } from "../files/git.ts"
import { announced } from "../files/lock.ts"
import { type Project, withCheckout } from "../files/project.ts"
import { newID, saveSwap } from "../files/records.ts"
import { differences } from "../files/snapshot.ts"
import { runningFolder } from "../files/swap.ts"
import { treeOf } from "../files/timeline.ts"
import { isOnDisk, projectOf, withCapture } from "./checkout.ts"
import { removeFoldersAbove } from "./host-config.ts"
import { updateWorktree, type WorktreeRecord } from "./registry.ts"

const DIFFERING = ["diff", "--no-ext-diff", "--no-renames", "--name-only", "-z", "--diff-filter=d"]
const MOST_VISITED = 500

export async function lossesOf(source: Project, record: WorktreeRecord): Promise<Losses> {
  if (!isOnDisk(record)) {
    const commits = await looseCommits(source.user, [await lastHead(source, record)], record)
    return { files: await leftovers(source, record), commits }
  }
  const project = await projectOf(source, record)
  return withCapture(project, (now) => lossesIn(project, record, now))
}

async function lossesIn({ user }: Project, record: WorktreeRecord, now: Captured): Promise<Losses> {
  const names = new Set([...now.uncovered.keys(), ...record.copied].filter((name) => statOf(join(record.path, name))))
  // A version that was staged and then edited again is only in the worktree's own index.
  const staged = new Set(fieldsOf(await user([...DIFFERING, "--cached"])))
  const edited = staged.size > 0 ? fieldsOf(await user(["diff", "--name-only", "-z"])) : []
  const inIndex = edited.filter((name) => staged.has(name)).map((name) => `${name} as staged`)
  // A commit that was left by a checkout or a reset is only in the worktree's own reflog.
  const visited = lineOf(
    await user(["rev-list", "--walk-reflogs", `-${MOST_VISITED}`, "HEAD", "--"], { accept: [128] }),
  )
  return {
    files: [...(await withoutCopies(record, names)), ...inIndex],
    commits: await looseCommits(user, [now.head, ...visited.split("\n")], record),
  }
}

/** What the store lacks of a folder that is no whole worktree, and so cannot be captured. Somebody may have worked in it. */
export async function leftovers(source: Project, record: WorktreeRecord): Promise<string[]> {
  if (!existsSync(record.path)) return []
  const env = { GIT_WORK_TREE: record.path, GIT_INDEX_FILE: join(source.own, "scratch-index") }
  const git = (...args: string[]) => source.git(args, { cwd: record.path, env }).then(fieldsOf)
  return withCheckout(source, async () => {
    await git("read-tree", treeOf(record.last))
    const others = await git("ls-files", "-z", "--others", "--directory", "--no-empty-directory")
    return withoutCopies(record, new Set([...others, ...(await git(...DIFFERING))]))
  })
}

/** Leaves out the files that the main checkout has too, byte for byte. */
async function withoutCopies({ path, home }: WorktreeRecord, names: ReadonlySet<string>): Promise<string[]> {
  const left: string[] = []
  for (const name of names) if (!(await areSame(join(path, name), join(home, name)))) left.push(name)
  return left.sort()
}

async function areSame(...paths: [string, string]): Promise<boolean> {
  const [one, other] = paths.map(statOf)
  if (!one?.isFile() || !other?.isFile() || one.size !== other.size) return false
  const hashOf = async (path: string) => {
    const hash = createHash("sha256")
    for await (const chunk of createReadStream(path)) hash.update(chunk)
    return hash.digest("hex")
  }
  return Promise.all(paths.map(hashOf)).then(
    ([first, second]) => first === second,
    () => false,
  )
}

/** Git remembers the commit of a worktree that was deleted by hand, and that may be later than our last capture. */
export async function lastHead({ user }: Project, { path, head }: WorktreeRecord): Promise<string> {
  const fields = fieldsOf(await user(["worktree", "list", "--porcelain", "-z"]))
  const at = fields.indexOf(`worktree ${path}`)
  return (at >= 0 && /^HEAD (0*[1-9a-f]\w*)$/.exec(fields[at + 1] ?? "")?.[1]) || head
}

async function looseCommits(user: Git, tips: readonly string[], { baseHead }: WorktreeRecord): Promise<string[]> {
  const log = ["log", "--no-show-signature", "--format=%h %s", "--ignore-missing", ...tips.filter(Boolean)]
  const commits = lineOf(await user([...log, "--not", "--branches", "--tags", "--remotes", baseHead, "--"]))
  return commits ? commits.split("\n") : []
}

export async function removeCheckout(source: Project, record: WorktreeRecord, seen: Losses): Promise<void> {
  function refuseMore({ files, commits }: Losses): void {
    if (!new Set([...files, ...commits]).isSubsetOf(new Set([...seen.files, ...seen.commits])))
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
      await keep(source, { ...record, last: now.state, head: now.head })
      updateWorktree(record, { phase: "removing" })
    })
  } else {
    refuseMore(await lossesOf(source, record))
    if (record.phase === "ready") await keep(source, record)
    updateWorktree(record, { phase: "removing", head: await lastHead(source, record) })
  }
  await deleteFolder(source, record)
  updateWorktree(record, { phase: "removed" })
}

/** Lists the worktree's changes among what swaps replaced, so that they can be restored with no journal or session. */
async function keep(source: Project, { name, home, head, base, last }: WorktreeRecord): Promise<void> {
  const paths = (await differences(source, treeOf(base), treeOf(last))).map(({ path }) => path)
  const swap = { id: newID(), at: Date.now(), label: `removal of the worktree of ${name}`, folder: home, head }
  if (paths.length > 0) saveSwap(source, { ...swap, before: last, after: base, paths, done: true })
}

/** Call it only for a worktree that is saved, or that nobody has worked in. */
export async function deleteFolder(source: Project, record: WorktreeRecord): Promise<void> {
  const { path, home } = record
  await rm(path, { recursive: true, force: true })
  // For a folder that is gone this only takes it off git's list, where it may never have been. `prune` would take others'.
  await source.user(["worktree", "remove", "--force", "--force", "--", path], { cwd: home, accept: [128] })
  removeFoldersAbove(record)
}
