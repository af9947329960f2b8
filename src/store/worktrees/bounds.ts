import { existsSync, realpathSync } from "node:fs"
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path"
import type { WorktreeBounds } from "../../app/worktrees/port.ts"
import { withHome } from "../disk.ts"
import { type WorktreeRecord, worktreeAt } from "./registry.ts"

/** Follows the links in as much of the path as exists. */
export const realPath = (path: string): string =>
  existsSync(path) || dirname(path) === path ? realpathSync.native(path) : join(realPath(dirname(path)), basename(path))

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
