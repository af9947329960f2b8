import { realpathSync, rmSync, type Stats, writeFileSync } from "node:fs"
import { readFile } from "node:fs/promises"
import { basename, dirname, join } from "node:path"
import { Refusal } from "../../app/errors.ts"
import type { Uncovered } from "../../app/files/port.ts"
import { parseJson } from "../../core/index.ts"
import { inSlices, makeFolder, OWNER_ONLY, readText, statOf } from "../disk.ts"
import { worktreeAt } from "../worktrees/registry.ts"
import { asFields, fieldsOf } from "./git.ts"
import { entryOver, foldersAbove, fromRoot, parentOf } from "./paths.ts"
import type { Project } from "./project.ts"
import { type Difference, ignoredIn, LINK, readBlobs, type Snapshot } from "./snapshot.ts"

/** Where a swap holds files for a moment. It is in the checkout because a rename cannot cross disks. */
export const STAGING = ".context-tree-swap"

export type Reasons = Map<string, Uncovered["why"]>

export const erasedFile = ({ store }: Project): string => join(store, "erased")

/** What is never saved or written, whatever the repository says. */
export function offLimits(project: Project): Reasons {
  const data = realpathSync(project.data)
  // OpenCode keeps its database and its keys in the folder above ours.
  const ours = [STAGING, ".opencode/context-tree", ...[data, dirname(data)].map((path) => fromRoot(project.root, path))]
  // The user may edit this file.
  const erased = readText(erasedFile(project))
    .split(/\r?\n/)
    .filter(Boolean)
    .map((line) => String(parseJson(line) ?? line).replace(/\/$/, ""))
  return new Map([
    ...ours.map((folder) => [`${folder}/`, "ours"] as const),
    // Whatever becomes of the ignore rules in a worktree, the secrets that were copied there stay out.
    ...(worktreeAt(project.root)?.copied ?? []).map((path) => [path, "ours"] as const),
    ...erased.flatMap((path) => [path, `${path}/`]).map((path) => [path, "erased"] as const),
  ])
}

export const isRepository = (folder: string): boolean => statOf(join(folder, ".git")) !== undefined

export interface Survey {
  /** The files to save, if they exist and are small enough. */
  readonly paths: ReadonlySet<string>
  readonly folders: ReadonlyMap<string, Stats>
  readonly uncovered: Reasons
  /** Those of `stillIgnored` that the repository no longer ignores. */
  readonly exposed: readonly string[]
}

/**
 * Asks the user's own repository, since only it knows every source of ignore rules. As for git, a tracked file is never
 * ignored. `stillIgnored` was ignored before a swap brought other rules, and keeps out all but the files in `ours`.
 */
export async function survey(
  project: Project,
  stillIgnored: ReadonlySet<string>,
  ours: Promise<ReadonlySet<string>>,
): Promise<Survey> {
  const list = async (...flags: string[]) => fieldsOf(await project.user(["ls-files", "-z", ...flags]))
  const [tracked, others, ignored, known] = await Promise.all([
    list("--cached"),
    list("--others", "--exclude-standard"),
    list("--others", "--exclude-standard", "--ignored", "--directory"),
    ours,
  ])
  // Git also lists a folder that no rule names, if all that it holds is ignored.
  const holders = new Set(ignored.flatMap((entry) => foldersAbove(entry.replace(/\/$/, ""))))
  const uncovered: Reasons = new Map()
  for (const entry of ignored) if (!holders.has(entry.replace(/\/$/, ""))) uncovered.set(entry, "ignored")

  const exposed = new Set<string>()
  const untracked = others.filter((path) => {
    const entry = stillIgnored.size > 0 && !known.has(path) ? entryOver(stillIgnored, path) : undefined
    if (entry) exposed.add(entry)
    else if (path.endsWith("/")) uncovered.set(path, "nested")
    return !entry && !path.endsWith("/")
  })
  for (const entry of exposed) uncovered.set(entry, "ignored")

  const barred = offLimits(project)
  for (const folder of crowdedFolders(project, tracked, untracked)) barred.set(folder, "many")
  const folders = new Map<string, Stats>()
  const open = new Map([["", true]])
  function isOpen(folder: string): boolean {
    const known = open.get(folder)
    if (known !== undefined) return known
    const stats = isOpen(parentOf(folder)) ? statOf(join(project.root, folder)) : undefined
    if (stats?.isDirectory()) {
      const why = barred.get(`${folder}/`) ?? (isRepository(join(project.root, folder)) && "nested")
      if (why) uncovered.set(`${folder}/`, why)
      else folders.set(folder, stats)
    }
    open.set(folder, folders.has(folder))
    return folders.has(folder)
  }
  const paths = new Set<string>()
  await inSlices([...tracked, ...untracked], (path) => {
    // A name that is not UTF-8 does not survive being read as text.
    const why = barred.get(path) ?? (path.includes("\ufffd") && "unreadable")
    if (why) uncovered.set(path, why)
    else if (isOpen(parentOf(path))) paths.add(path)
  })
  return { paths, folders, uncovered, exposed: [...exposed] }
}

/** The untracked folders to leave out, largest first, so that the rest is within the limit. */
function crowdedFolders({ limits }: Project, tracked: readonly string[], untracked: readonly string[]): string[] {
  let excess = tracked.length + untracked.length - limits.files
  if (excess <= 0) return []
  const inUse = new Set([...new Set(tracked.map(parentOf))].flatMap((folder) => foldersAbove(`${folder}/`)))
  const groups = Map.groupBy(untracked, (path) => foldersAbove(path).find((folder) => !inUse.has(folder)))
  const crowded: string[] = []
  for (const [folder, paths] of [...groups].sort((a, b) => b[1].length - a[1].length)) {
    if (folder === undefined) continue
    crowded.push(`${folder}/`)
    excess -= paths.length
    if (excess <= 0) return crowded
  }
  throw new Refusal(
    `No files are saved, because the project has more than ${limits.files.toLocaleString("en-US")}. Ignore some in .gitignore, or set files.enabled to false.`,
  )
}

/** What the repository ignores now, and will offer to add once these writes have changed its rules. */
export async function exposedBy(project: Project, now: Snapshot, writes: readonly Difference[]): Promise<string[]> {
  if (!writes.some(({ path }) => basename(path) === ".gitignore")) return []
  const paths = ignoredIn(now)
  const [before, after] = [await ignoredAfter(project, [], paths), await ignoredAfter(project, writes, paths)]
  return [...new Set(before).difference(new Set(after))]
}

/** Those of `paths` that the repository will ignore once these writes are all done. */
export async function ignoredAfter(
  project: Project,
  writes: readonly Difference[],
  paths = writes.filter((write) => write.after).map((write) => write.path),
): Promise<string[]> {
  if (paths.length === 0) return []
  const rules = join(project.own, "rules")
  rmSync(rules, { recursive: true, force: true })
  const written = new Map(writes.map(({ path, after }) => [path, after]))
  async function rulesAt(path: string): Promise<Buffer | undefined> {
    const entry = written.get(path)
    if (entry) return entry.mode === LINK ? undefined : (await readBlobs(project, [entry.id]))[0]
    const isThere = !written.has(path) && !foldersAbove(path).some((folder) => written.has(folder))
    return isThere && statOf(join(project.root, path))?.isFile() ? readFile(join(project.root, path)) : undefined
  }
  for (const folder of new Set(["", ...paths.flatMap(foldersAbove)])) {
    const text = await rulesAt(folder ? `${folder}/.gitignore` : ".gitignore")
    if (text || !folder) makeFolder(join(rules, folder))
    if (text) writeFileSync(join(rules, folder, ".gitignore"), text, OWNER_ONLY)
  }
  const env = { GIT_DIR: project.userGitDir, GIT_WORK_TREE: rules }
  const input = asFields(paths.map((path) => `./${path}`))
  const answer = await project.user(["check-ignore", "--no-index", "-z", "--stdin"], {
    cwd: rules,
    env,
    input,
    accept: [1],
  })
  rmSync(rules, { recursive: true })
  if (answer.length === 0) return []
  const tracked = new Set(fieldsOf(await project.user(["ls-files", "-z"])))
  return fieldsOf(answer)
    .map((path) => path.slice(2))
    .filter((path) => !tracked.has(path))
}
