import { accessSync, constants, existsSync, rmSync, type Stats } from "node:fs"
import { join } from "node:path"
import { messageOf, Refusal } from "../../app/errors.ts"
import type { Uncovered } from "../../app/files/port.ts"
import { inSlices, readJson, statOf, writeWhole } from "../disk.ts"
import { noteCapture } from "../worktrees/registry.ts"
import { isRepository, survey } from "./coverage.ts"
import { asFields, fieldsOf, lineOf } from "./git.ts"
import { foldersAbove } from "./paths.ts"
import type { Project } from "./project.ts"
import { ignoredIn, type Snapshot, saveSnapshot } from "./snapshot.ts"
import type { State } from "./timeline.ts"

export interface Captured extends Snapshot {
  readonly state: State
  /** The commit that the user's repository is on, or nothing before its first. */
  readonly head: string
  /** The files that were read or dropped, since they seemed to have changed. */
  readonly touched: readonly string[]
}

/** What one capture leaves for the next, beside git's index. */
interface Memo {
  readonly usual: number
  readonly modes: readonly [string, number][]
  /** Files with the time of their last change. Git compares times by the second, so it could miss the next. */
  readonly recent: readonly [string, number][]
  readonly stillIgnored: readonly string[]
  /** What a swap wrote. It is saved even in a folder of `stillIgnored`. */
  readonly written: readonly string[]
  readonly uncovered: readonly Uncovered[]
}

const RECENT_MS = 2000
/** From this many files on, one pack is faster and smaller than a file for each. */
const MANY = 500

const memoFile = ({ own }: Project) => join(own, "memo.json")

export const readMemo = (project: Project): Memo =>
  readJson(memoFile(project)) ?? {
    usual: 0o777 & ~process.umask(),
    modes: [],
    recent: [],
    stillIgnored: [],
    written: [],
    uncovered: [],
  }

export const hasCaptured = ({ own }: Project): boolean => existsSync(join(own, "index"))

/** A git index of this size lists about a thousand files. */
const SMALL_INDEX_BYTES = 100_000

/** Whether a capture takes only a moment. The first of a large project takes seconds. */
export const isQuick = (project: Project): boolean =>
  hasCaptured(project) || (statOf(join(project.userGitDir, "index"))?.size ?? Infinity) < SMALL_INDEX_BYTES

/** An older `.gitignore` must not expose what is ignored now. */
export function keepIgnored(project: Project, now: Snapshot, written: readonly string[]): void {
  const stillIgnored = ignoredIn(now)
  writeWhole(memoFile(project), JSON.stringify({ ...readMemo(project), stillIgnored, written }))
}

/** For a new checkout whose index already lists `files`. It goes on ignoring what its source ignores `now`. */
export function startMemo(project: Project, files: Snapshot, now: Snapshot): void {
  const modes = [...files.modes].filter(([path]) => !path.endsWith("/"))
  writeWhole(memoFile(project), JSON.stringify({ ...readMemo(project), usual: files.usual, modes, recent: [] }))
  keepIgnored(project, now, [])
}

/** Saves the checkout. Call it under the checkout's lock. */
export async function capture(project: Project): Promise<Captured> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await captureOnce(project)
    } catch (error) {
      if (error instanceof Refusal) throw error
      if (attempt === 3)
        throw new Refusal(`The files could not be saved (${messageOf(error)}). Check the space in ${project.store}.`)
      // Git gives up on a file that changes as it reads. If that was not it, the index is the suspect.
      for (const name of attempt === 1 ? ["index.lock"] : ["index.lock", "index"])
        rmSync(join(project.own, name), { force: true })
    }
  }
}

async function captureOnce(project: Project): Promise<Captured> {
  const { root, limits } = project
  const git = (args: string[], paths?: string[]) =>
    project.git(args, { cwd: root, env: { GIT_WORK_TREE: root }, input: paths && asFields(paths) })
  const began = Date.now()
  const memo = readMemo(project)
  const listing = git(["ls-files", "-z"]).then(fieldsOf)
  const ours = listing.then((paths) => new Set([...paths, ...memo.written]))
  const [{ paths, folders, uncovered, exposed }, indexed, dirty, head] = await Promise.all([
    survey(project, new Set(memo.stillIgnored), ours),
    listing.then((paths) => new Set(paths)),
    git(["diff-files", "--name-only", "-z"]).then(fieldsOf),
    project.user(["rev-parse", "--quiet", "--verify", "HEAD"], { accept: [1] }).then(lineOf),
  ])

  const { usual } = memo
  const modes = new Map(memo.modes.filter(([path]) => paths.has(path)))
  const lastSeen = new Map(memo.recent)
  const changed = paths.difference(indexed).union(new Set(dirty))
  const suspects = changed.union(lastSeen).intersection(paths)
  const dropped = [...indexed.difference(paths)]
  const taken: string[] = []
  const recent: [string, number][] = []
  let bytes = 0
  await inSlices(suspects, (path) => {
    const stats = statOf(join(root, path))
    const why = stats && whyNot(project, path, stats)
    modes.delete(path)
    if (why) uncovered.set(stats.isDirectory() ? `${path}/` : path, why)
    if (!stats || why || stats.isDirectory()) return void (indexed.has(path) && dropped.push(path))
    const wasMissed = !changed.has(path) && lastSeen.get(path) !== stats.ctimeMs
    if (wasMissed) dropped.push(path)
    if (wasMissed || changed.has(path)) taken.push(path)
    if (!indexed.has(path)) bytes += stats.size
    if (stats.ctimeMs > began - RECENT_MS) recent.push([path, stats.ctimeMs])
    const mode = stats.mode & 0o777
    if (stats.isFile() && mode !== (mode & 0o100 ? usual : usual & 0o666)) modes.set(path, mode)
  })
  if (bytes > limits.captureBytes)
    throw new Refusal(
      `No files are saved, because more than ${limits.captureBytes / 2 ** 30} GiB of them are new. Ignore the bulky ones in .gitignore, or set files.enabled to false.`,
    )

  if (dropped.length > 0) await git(["update-index", "--force-remove", "-z", "--stdin"], dropped)
  // The memo goes before the files: after a kill, an index that lags only makes the next capture look again.
  const reported = [...uncovered]
    .filter(([path, why]) => why !== "ours" && (why !== "ignored" || exposed.includes(path)))
    .map(([path, why]) => ({ path, why }))
  const written = memo.written.filter((path) => paths.has(path) && !indexed.has(path))
  const next: Memo = { usual, modes: [...modes], recent, stillIgnored: exposed, written, uncovered: reported }
  writeWhole(memoFile(project), JSON.stringify(next))
  const storage =
    taken.length < MANY ? ["core.fsync=loose-object", "core.fsyncMethod=batch"] : ["core.bigFileThreshold=1"]
  const update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]
  if (taken.length > 0) await git([...storage.flatMap((setting) => ["-c", setting]), ...update], taken)

  for (const [folder, { mode }] of folders) if ((mode & 0o777) !== usual) modes.set(`${folder}/`, mode & 0o777)
  const snapshot = { tree: lineOf(await git(["write-tree"])), usual, modes, uncovered }
  const state = await saveSnapshot(project, snapshot)
  noteCapture(root, state, head)
  return { ...snapshot, state, head, touched: [...taken, ...dropped] }
}

function whyNot({ root, limits }: Project, path: string, stats: Stats): Uncovered["why"] | undefined {
  if (stats.isSymbolicLink()) return undefined
  if (stats.isDirectory()) return isRepository(join(root, path)) ? "nested" : undefined
  if (stats.size > limits.fileBytes) return "large"
  try {
    accessSync(join(root, path), constants.R_OK)
    return stats.isFile() ? undefined : "unreadable"
  } catch {
    return "unreadable"
  }
}

/** A file's time can lag the clock by a tick of the kernel. */
const CLOCK_TICK_MS = 10

/** Whether a capture may hold something written at `time` or later. A file that is gone shows in its folder's time. */
export async function mayHoldWritesSince({ root }: Project, { touched }: Captured, time: number): Promise<boolean> {
  let latest = 0
  await inSlices(touched, (path) => {
    const nearest = (paths: string[]): Stats | undefined =>
      statOf(join(root, paths.pop() ?? "")) ?? (paths.length ? nearest(paths) : undefined)
    latest = Math.max(latest, nearest(["", ...foldersAbove(path), path])?.ctimeMs ?? time)
  })
  // A whole number of seconds comes from a disk that keeps no more than that.
  return latest >= time - (latest % 1000 === 0 ? RECENT_MS : CLOCK_TICK_MS)
}
