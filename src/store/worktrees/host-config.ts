// Keeps a branch under the project's OpenCode config. V2 also reads the config of every folder above a repository, so
// a worktree lies below one stand-in folder for each of those, which links to that config.

import { existsSync, mkdirSync, realpathSync, rmdirSync, rmSync, symlinkSync } from "node:fs"
import { basename, dirname, join, sep } from "node:path"
import { CLOSED_CHECKOUT, CLOSED_FOLDERS, mirrored } from "../../app/worktrees/closed-folder.ts"
import { quietly, shortHash } from "../../core/index.ts"
import { makeFolder, namesIn, statOf, writeWhole } from "../disk.ts"
import { lineOf } from "../files/git.ts"
import { foldersAbove } from "../files/paths.ts"
import type { Project } from "../files/project.ts"
import type { WorktreeRecord } from "./registry.ts"

const CONFIG = ["opencode.json", "opencode.jsonc", ".opencode"]
const NAMES = [...CONFIG, "AGENTS.md"]

const foldersDownTo = (home: string, within: string) =>
  ["", ...foldersAbove(`${within}/`)].map((folder) => join(home, folder))

/** Whether a session in the worktree runs under any config but the global one. */
export function hasOwnConfig({ home, within, above }: WorktreeRecord): boolean {
  const folders = [...above, ...foldersDownTo(home, within)]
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
  for (const { real, standIn } of standIns(record)) link(real, standIn)
}

function link(real: string, standIn: string, names = NAMES): void {
  for (const name of names)
    if (existsSync(join(real, name)) && !statOf(join(standIn, name))) symlinkSync(join(real, name), join(standIn, name))
}

/**
 * An empty checkout that git takes for a worktree of the user's repository, which does not know of it. The host thus
 * keeps a session there in its project. The links to the project's config lie above it, out of any undo's reach.
 */
export async function makeClosedFolder({ user, data }: Project, { home, within, above }: WorktreeRecord) {
  const ask = (...args: string[]) => user(["rev-parse", ...args], { cwd: home }).then(lineOf)
  const [common, head] = await Promise.all([ask("--path-format=absolute", "--git-common-dir"), ask("HEAD")])
  const folders = join(dirname(data), CLOSED_FOLDERS)
  mkdirSync(folders, { recursive: true, mode: 0o700 })
  const standIn = (real: string) => join(realpathSync(folders), shortHash(join(home, within), 12), mirrored(real))
  const top = join(standIn(join(home, within)), CLOSED_CHECKOUT)
  for (const folder of [".git", ".opencode"]) mkdirSync(join(top, folder), { recursive: true })
  writeWhole(join(top, ".git/commondir"), `${common}\n`)
  writeWhole(join(top, ".git/HEAD"), `${head}\n`)
  writeWhole(join(top, ".opencode/opencode.json"), JSON.stringify({ snapshots: false }))
  for (const real of above) link(real, standIn(real))
  // The config may name any file of the project by a relative path.
  for (const real of foldersDownTo(home, within))
    link(
      real,
      standIn(real),
      namesIn(real).filter((name) => name !== ".git"),
    )
  return top
}

/** Whatever else was put there stays. */
export function removeFoldersAbove(record: WorktreeRecord): void {
  for (const { standIn } of standIns(record)) {
    for (const name of NAMES) if (statOf(join(standIn, name))?.isSymbolicLink()) rmSync(join(standIn, name))
    quietly(() => rmdirSync(standIn))
  }
  quietly(() => rmdirSync(join(record.path, "../".repeat(record.above.length + 1))))
}
