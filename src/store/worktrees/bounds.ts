import { existsSync, readlinkSync, realpathSync } from "node:fs"
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path"
import type { WorktreeBounds } from "../../app/worktrees/port.ts"
import { statOf, withHome } from "../disk.ts"
import { type WorktreeRecord, worktreeAt } from "./registry.ts"

/** As many as Linux follows. */
const MOST_LINKS = 40

/** Follows the links in as much of the path as exists, and one to a file that a write would make. */
export function realPath(path: string, links = 0): string {
  if (existsSync(path) || dirname(path) === path) return realpathSync.native(path)
  const folder = realPath(dirname(path), links)
  const last = join(folder, basename(path))
  const isLink = links < MOST_LINKS && statOf(last)?.isSymbolicLink()
  return isLink ? realPath(resolve(folder, readlinkSync(last)), links + 1) : last
}

function below(root: string, path: string): string | undefined {
  const rest = relative(root, path)
  return rest.split(sep)[0] === ".." || isAbsolute(rest) ? undefined : rest
}

export const boundsOf = (record: WorktreeRecord, directory: string): WorktreeBounds => ({
  rightPath(typed) {
    const path = realPath(resolve(directory, withHome(typed)))
    if (below(record.path, path) !== undefined) return undefined
    const other = worktreeAt(path)
    const roots = other?.store === record.store ? [other.path, ...other.formerPaths] : [record.home]
    const rest = roots.map((root) => below(root, path)).find((rest) => rest !== undefined)
    return rest === undefined ? undefined : join(record.path, rest)
  },
})
