// Which journal has a session's branch, for a session whose metadata no longer says so. Each branch has a file that is
// named after its session and holds its tree's id. It is a hint, which the journal must confirm.

import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs"
import { basename, join } from "node:path"
import type { JournalLine } from "../core/index.ts"
import { orElse, quietly } from "../core/index.ts"
import { makeFolder, OWNER_ONLY } from "./disk.ts"
import { JournalFile } from "./journal-file.ts"

/** Says that the journals from before the index are in it. No session can have this name. */
const COMPLETE = ".complete"

const entryPath = (folder: string, name: string) => join(folder, "branches", encodeURIComponent(name))

const branchesIn = (lines: readonly JournalLine[]): string[] =>
  lines.flatMap((line) => (line.type === "branch.opened" ? line.data.sessionID : []))

function write(folder: string, name: string, tree: string): boolean {
  return orElse(() => {
    makeFolder(join(folder, "branches"))
    writeFileSync(entryPath(folder, name), tree, OWNER_ONLY)
    return true
  }, false)
}

export function indexBranches(folder: string, tree: string, lines: readonly JournalLine[]): void {
  for (const session of branchesIn(lines)) write(folder, session, tree)
}

export function unindexBranches(folder: string, lines: readonly JournalLine[]): void {
  for (const session of branchesIn(lines)) quietly(() => rmSync(entryPath(folder, session)))
}

/** Only a session that is older than this process can be in a journal that was written without the index. */
export function indexedTree(folder: string, session: string, created: number): string | undefined {
  const known = orElse(() => readFileSync(entryPath(folder, session), "utf8"), undefined)
  if (known || created > performance.timeOrigin || existsSync(entryPath(folder, COMPLETE))) return known
  return indexAll(folder).get(session)
}

function indexAll(folder: string): Map<string, string> {
  const trees = new Map<string, string>()
  const names = orElse(() => readdirSync(folder), []).filter((name) => name.endsWith(".jsonl"))
  for (const name of names) {
    const path = join(folder, name)
    const read = () => (readFileSync(path).includes("branch.opened") ? new JournalFile(path).read().lines : [])
    for (const session of branchesIn(orElse(read, []))) trees.set(session, basename(name, ".jsonl"))
  }
  if (names.length > 0 && [...trees].every(([session, tree]) => write(folder, session, tree)))
    write(folder, COMPLETE, "")
  return trees
}
