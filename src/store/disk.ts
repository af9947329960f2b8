import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, type Stats, writeFileSync } from "node:fs"
import { homedir } from "node:os"
import { setImmediate } from "node:timers/promises"
import { orElse, parseJson } from "../core/index.ts"

export const codeOf = (error: unknown): unknown => (error instanceof Error && "code" in error ? error.code : undefined)

function unlessMissing<Value>(read: () => Value): Value | undefined {
  try {
    return read()
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return undefined
    throw error
  }
}

/** What is at a path, without following a link. What we may not look at counts as absent, as it does for git. */
export const statOf = (path: string): Stats | undefined =>
  orElse(() => lstatSync(path, { throwIfNoEntry: false }), undefined)

export const namesIn = (folder: string): string[] => unlessMissing(() => readdirSync(folder)) ?? []

export const readText = (path: string): string => unlessMissing(() => readFileSync(path, "utf8")) ?? ""

export const readJson = <Value>(path: string): Value | undefined => parseJson(readText(path))

export const OWNER_ONLY = { mode: 0o600 }

/** Owner-only, with those above it. Gives the first that it had to make. */
export const makeFolder = (path: string): string | undefined => mkdirSync(path, { recursive: true, mode: 0o700 })

export const withHome = (path: string): string => path.replace(/^~(?=$|[\\/])/, homedir)

/** A reader sees the old text or the new, never a part. */
export function writeWhole(path: string, text: string): void {
  const draft = `${path}.${process.pid}.tmp`
  writeFileSync(draft, text, OWNER_ONLY)
  renameSync(draft, path)
}

/** Synchronous calls are the fastest way through many files, but the server must be able to answer in between. */
export async function inSlices<Item>(items: Iterable<Item>, visit: (item: Item) => void): Promise<void> {
  let count = 0
  for (const item of items) {
    visit(item)
    if (++count % 500 === 0) await setImmediate()
  }
}
