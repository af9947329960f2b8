// Keeps a branch under the project's OpenCode config. V2 also reads the config of every folder above a repository, so
// a worktree lies below one stand-in folder for each of those, which links to that config.

import { existsSync, mkdirSync, rmdirSync, rmSync, symlinkSync } from "node:fs"
import { basename, dirname, join, sep } from "node:path"
import { CLOSED_FOLDER } from "../../app/worktrees/closed-folder.ts"
import { quietly } from "../../core/index.ts"
import { makeFolder, namesIn, statOf, writeWhole } from "../disk.ts"
import { foldersAbove } from "../files/paths.ts"
import type { WorktreeRecord } from "./registry.ts"

const CONFIG = ["opencode.json", "opencode.jsonc", ".opencode"]
const NAMES = [...CONFIG, "AGENTS.md"]

/** Whether a session in the worktree runs under any config but the global one. */
export function hasOwnConfig({ home, within, above }: WorktreeRecord): boolean {
  const folders = [...above, ...["", ...foldersAbove(`${within}/`)].map((folder) => join(home, folder))]
  const holdsConfig = (path: string) =>
    statOf(path)?.isDirectory() ? namesIn(path).some((name) => name !== "context-tree") : existsSync(path)
  return folders.some((folder) => CONFIG.some((name) => holdsConfig(join(folder, name))))
}

/** The folders above `checkout` that hold config and are not above `worktrees` too. Outermost first. */
export function configuredAbove(checkout: string, worktrees: string): string[] {
  const parent = dirname(checkout)
  if (parent === dirname(parent) || worktrees.startsWith(parent + sep)) return []
  const outer = configuredAbove(parent, worktrees)
  return NAMES.some((name) => existsSync(join(parent, name))) ? [...outer, parent] : outer
}

/** Where a worktree goes, within the folder that has its id. */
export const nestedPath = (checkout: string, above: readonly string[]): string =>
  join(...above.map((folder) => basename(folder)), basename(checkout) || "project")

/** Innermost first. */
const standIns = ({ path, above }: WorktreeRecord) =>
  above.toReversed().map((real, depth) => ({ real, standIn: join(path, "../".repeat(depth + 1)) }))

export function makeFoldersAbove(record: WorktreeRecord): void {
  makeFolder(dirname(record.path))
  for (const { real, standIn } of standIns(record)) linkConfig(real, standIn)
}

function linkConfig(real: string, standIn: string): void {
  for (const name of NAMES)
    if (existsSync(join(real, name)) && !statOf(join(standIn, name))) symlinkSync(join(real, name), join(standIn, name))
}

/** Gives the folder itself where `.git` is a file, as in a submodule, since the project's config holds nowhere else. */
export function makeClosedFolder({ home, within }: WorktreeRecord): string {
  if (!statOf(join(home, ".git"))?.isDirectory()) return join(home, within)
  const top = join(home, CLOSED_FOLDER)
  mkdirSync(join(top, within), { recursive: true })
  // Of all the project's config files, those in `.opencode` count most.
  mkdirSync(join(top, ".opencode"), { recursive: true })
  writeWhole(join(top, ".opencode/opencode.json"), JSON.stringify({ snapshots: false }))
  for (const folder of foldersAbove(`${within}/`)) linkConfig(join(home, folder), join(top, folder))
  return join(top, within)
}

/** Whatever else was put there stays. */
export function removeFoldersAbove(record: WorktreeRecord): void {
  for (const { standIn } of standIns(record)) {
    for (const name of NAMES) if (statOf(join(standIn, name))?.isSymbolicLink()) rmSync(join(standIn, name))
    quietly(() => rmdirSync(standIn))
  }
  quietly(() => rmdirSync(join(record.path, "../".repeat(record.above.length + 1))))
}
