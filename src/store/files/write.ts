import {
  chmodSync,
  lchownSync,
  linkSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs"
import { join, posix } from "node:path"
import { quietly } from "../../core/index.ts"
import { codeOf, inSlices, namesIn, OWNER_ONLY, statOf } from "../disk.ts"
import { holdsServer } from "./blockers.ts"
import { STAGING } from "./coverage.ts"
import { foldersAbove, parentOf } from "./paths.ts"
import type { Project } from "./project.ts"
import { blobID, type Difference, type GitFile, LINK, readBlobs } from "./snapshot.ts"

/** All that is needed to make a swap's writes, and to take them back after a kill. */
export interface Writes {
  readonly files: readonly (Difference & { readonly permissions: number })[]
  /** The permissions of the folders above them, for those that have to be made. */
  readonly folders: readonly [string, number][]
}

/** How many files' contents are in memory at once. */
const BATCH = 64

const staged = ({ root }: Project, side: "old" | "new", place: number) => join(root, STAGING, `${side}-${place}`)

function holds(path: string, entry: GitFile | undefined): boolean {
  const stats = statOf(path)
  if (!entry || !stats) return false
  if (entry.mode === LINK) return stats.isSymbolicLink() && blobID(readlinkSync(path, "buffer")) === entry.id
  return stats.isFile() && blobID(readFileSync(path)) === entry.id
}

/**
 * A file keeps the owner and group of the one that it replaces. Under root, as in a container on the user's folder, what
 * is new goes to the checkout's owner.
 */
function keepOwner({ root }: Project, path: string, replaced?: Stats): void {
  const isRoot = process.getuid?.() === 0
  const model = replaced ?? (isRoot ? statOf(root) : undefined)
  // Some disks have no owners, and only a group's members may give it a file.
  if (model) quietly(() => lchownSync(path, isRoot ? model.uid : -1, model.gid))
}

/**
 * New files are first written aside and checked, so a full disk stops the swap before it has touched anything. Old
 * files are moved aside and checked there, so a write that slips in after the capture is noticed and not lost.
 * If it throws, call `takeBack`.
 */
export async function writeFiles(project: Project, writes: Writes): Promise<void> {
  const at = (path: string) => join(project.root, path)
  const changed = (path: string) => new Error(`another program changed ${path} meanwhile`)
  const files = writes.files.map((file, place) => ({
    ...file,
    old: staged(project, "old", place),
    fresh: staged(project, "new", place),
  }))
  const arriving = files.flatMap(({ after, ...file }) => (after ? [{ ...file, after }] : []))
  const leaving = files.filter(({ after }) => !after)

  mkdirSync(at(STAGING), { mode: 0o700 })
  writeFileSync(at(`${STAGING}/.gitignore`), "*\n")
  for (let start = 0; start < arriving.length; start += BATCH) {
    const batch = arriving.slice(start, start + BATCH)
    const contents = await readBlobs(
      project,
      batch.map(({ after }) => after.id),
    )
    for (const [place, { path, fresh, after, permissions }] of batch.entries()) {
      const bytes = contents[place] as Buffer
      if (after.mode === LINK) symlinkSync(bytes, fresh)
      else {
        writeFileSync(fresh, bytes, OWNER_ONLY)
        chmodSync(fresh, permissions)
      }
      keepOwner(project, fresh, statOf(at(path)))
      if (!holds(fresh, after)) throw new Error("the store's copy of a file is damaged")
    }
  }

  function moveAside({ path, before, old }: Difference & { old: string }): void {
    if (!isReachable(project, path) || !holds(at(path), before)) throw changed(path)
    renameSync(at(path), old)
  }
  const folders = new Map(writes.folders)
  await inSlices(leaving, moveAside)
  await inSlices(arriving, (file) => {
    if (file.before) moveAside(file)
    if (!putInPlace(project, file.fresh, file.path, folders)) throw changed(file.path)
  })
  await inSlices(files, ({ path, before, old }) => {
    if (before && !holds(old, before)) throw changed(path)
  })
  removeEmptyFolders(project, leaving)
}

/**
 * Reverses as much of `writeFiles` as was done, by renames alone, and may itself be cut short and run again. A file that
 * someone has changed since stays. Gives the paths that are not as they were, and the copies made of unsaved ones.
 */
export function takeBack(project: Project, { files, folders }: Writes): string[] {
  const at = (path: string) => join(project.root, path)
  const modes = new Map(folders)
  const wasMoved = (place: number) => statOf(staged(project, "old", place)) !== undefined
  const placed = files.filter(
    ({ path, before, after }, place) =>
      (!before || wasMoved(place)) && isReachable(project, path) && holds(at(path), after),
  )
  for (const { path } of placed) unlinkSync(at(path))
  const copies = files.flatMap(({ path, before }, place) => {
    const old = staged(project, "old", place)
    if (!wasMoved(place) || putInPlace(project, old, path, modes) || holds(old, before)) return []
    // Beside the file it is as private as it was, and a short name fits however long that file's is.
    const copy = posix.join(isReachable(project, path) ? parentOf(path) : "", `saved-${Date.now()}-${place}`)
    renameSync(old, at(copy))
    return [copy]
  })
  removeEmptyFolders(project, placed)
  const isBack = ({ path, before }: Difference) =>
    before ? holds(at(path), before) : !isReachable(project, path) || (statOf(at(path))?.isDirectory() ?? true)
  return [...files.filter((file) => !isBack(file)).map(({ path }) => path), ...copies]
}

export const removeStaging = ({ root }: Project): void => rmSync(join(root, STAGING), { recursive: true, force: true })

/** A link in place of a folder would lead out of the checkout. */
const isReachable = ({ root }: Project, path: string) =>
  foldersAbove(path).every((folder) => statOf(join(root, folder))?.isDirectory())

/** Moves a file to a path that is free, or held only by empty folders. False if anything else is there. */
function putInPlace(project: Project, source: string, path: string, modes: ReadonlyMap<string, number>): boolean {
  const target = join(project.root, path)
  for (const folder of foldersAbove(path)) {
    const stats = statOf(join(project.root, folder))
    if (stats && !stats.isDirectory()) return false
    if (stats) continue
    const mode = (modes.get(folder) ?? 0) | 0o700
    mkdirSync(join(project.root, folder), { mode })
    chmodSync(join(project.root, folder), mode)
    keepOwner(project, join(project.root, folder))
  }
  if (statOf(target) && !removeIfEmpty(target, true)) return false
  try {
    // Unlike a rename, these fail if a file has just appeared there.
    if (statOf(source)?.isSymbolicLink()) symlinkSync(readlinkSync(source, "buffer"), target)
    else linkSync(source, target)
    unlinkSync(source)
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false
    // FAT disks and some shared folders have no hard links.
    renameSync(source, target)
  }
  return true
}

function removeEmptyFolders(project: Project, files: readonly Difference[]): void {
  const folders = [...new Set(files.flatMap(({ path }) => foldersAbove(path)))].sort((a, b) => b.length - a.length)
  for (const folder of folders)
    if (!holdsServer(project, folder) && isReachable(project, folder)) removeIfEmpty(join(project.root, folder), false)
}

function removeIfEmpty(folder: string, withEmptyFolders: boolean): boolean {
  if (!statOf(folder)?.isDirectory()) return false
  if (withEmptyFolders) for (const name of namesIn(folder)) removeIfEmpty(join(folder, name), true)
  try {
    rmdirSync(folder)
    return true
  } catch {
    return false
  }
}
