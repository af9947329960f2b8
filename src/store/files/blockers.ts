import { readdirSync } from "node:fs"
import { join } from "node:path"
import type { Uncovered } from "../../app/files/port.ts"
import { statOf } from "../disk.ts"
import { ignoredAfter, isRepository, offLimits } from "./coverage.ts"
import { entryOver, foldersAbove } from "./paths.ts"
import type { Project } from "./project.ts"
import { type Difference, differences, isUncovered, type Snapshot } from "./snapshot.ts"

/** What turns the disk into `wanted` without touching anything that is not saved, and what has to be left out. */
export async function safeWrites(project: Project, now: Snapshot, wanted: Snapshot) {
  const all = await differences(project, now.tree, wanted.tree)
  // What the wanted state did not cover, it says nothing about.
  let writes = all.filter(({ path, after }) => after || !isUncovered(wanted, path))
  const skipped: Uncovered[] = []
  const skip = (found: readonly Uncovered[]) => {
    const paths = new Set(found.map(({ path }) => path))
    writes = writes.filter(({ path }) => !paths.has(path))
    for (const file of found) skipped.push(file)
    return found.length > 0
  }
  skip(blocked(project, now, writes))
  // An ignored file could not be taken away again. Leaving out a `.gitignore` changes the answer, hence the loop.
  while (skip((await ignoredAfter(project, writes)).map((path) => ({ path, why: "ignored" }))));
  return { writes, skipped, isWhole: writes.length === all.length }
}

function blocked(project: Project, now: Snapshot, writes: readonly Difference[]): Uncovered[] {
  const at = (path: string) => join(project.root, path)
  const barred = offLimits(project)
  for (const [path, why] of now.uncovered) if (why === "many") barred.set(path, why)
  const removed = new Set(writes.filter(({ after }) => !after).map(({ path }) => path))
  // On a disk that ignores case, `readme` stands where `README` will go.
  const removedByCase = new Map([...removed].map((path) => [path.toLowerCase(), path]))
  function goes(path: string): boolean {
    const twin = removedByCase.get(path.toLowerCase())
    return removed.has(path) || (twin !== undefined && statOf(at(twin))?.ino === statOf(at(path))?.ino)
  }
  const isEmptied = (folder: string): boolean =>
    readdirSync(at(folder), { withFileTypes: true }).every((entry) =>
      entry.isDirectory() ? isEmptied(`${folder}/${entry.name}`) : goes(`${folder}/${entry.name}`),
    )

  function whyNot(path: string): Uncovered["why"] | undefined {
    const bar = entryOver(barred, path)
    if (bar) return barred.get(bar)
    for (const part of [...foldersAbove(path), path]) {
      const stats = statOf(at(part))
      if (!stats) return undefined
      if (!stats.isDirectory())
        return goes(part) ? undefined : (now.uncovered.get(entryOver(now.uncovered, path) ?? "") ?? "blocked")
      if (isRepository(at(part))) return "nested"
    }
    return isEmptied(path) && !holdsServer(project, path) ? undefined : "blocked"
  }
  return writes.flatMap(({ path, before }) => {
    const why = before ? undefined : whyNot(path)
    return why ? [{ path, why }] : []
  })
}

/** The server's own folder must outlive a swap, even empty. */
export const holdsServer = ({ directory }: Project, folder: string): boolean => `${directory}/`.startsWith(`${folder}/`)
