import { accessSync, constants, existsSync, statSync, writeFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import { makeFolder, OWNER_ONLY } from "./disk.ts"

/** OpenCode follows the XDG layout on every platform, macOS and Windows included. */
export const globalFolder = (): string =>
  join(process.env.XDG_DATA_HOME || join(homedir(), ".local", "share"), "opencode", "context-tree")

/** At the top of the repository or, outside one, in the folder where OpenCode runs. */
export const localFolder = (directory: string): string =>
  join(upFrom(directory).find((folder) => existsSync(join(folder, ".git"))) ?? directory, ".opencode", "context-tree")

/** Makes the folder owner-only and git-ignored. A user who deletes the ignore file to commit journals is left to. */
export function prepareFolder(folder: string): void {
  const made = makeFolder(folder)
  if (made) writeFileSync(join(folder, ".gitignore"), "*\n", OWNER_ONLY)
}

/** Whether the file, or the nearest folder above it that exists, can be written. */
export function isWritable(path: string): boolean {
  try {
    const nearest = upFrom(path).find(existsSync) ?? path
    accessSync(nearest, constants.W_OK)
    return nearest === path || statSync(nearest).isDirectory()
  } catch {
    return false
  }
}

export function upFrom(path: string): string[] {
  const parent = dirname(path)
  return parent === path ? [path] : [path, ...upFrom(parent)]
}
