import { lstatSync, readdirSync, readFileSync, renameSync, type Stats, writeFileSync } from "node:fs"
import { setImmediate } from "node:timers/promises"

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
export function statOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return undefined
  }
}

export const namesIn = (folder: string): string[] => unlessMissing(() => readdirSync(folder)) ?? []

export const readText = (path: string): string => unlessMissing(() => readFileSync(path, "utf8")) ?? ""

/** `undefined` for text that a crash or a full disk cut short. */
export function parseJson<Value>(text: string): Value | undefined {
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

export const readJson = <Value>(path: string): Value | undefined => parseJson(readText(path))

/** A reader sees the old text or the new, never a part. */
export function writeWhole(path: string, text: string): void {
  const draft = `${path}.${process.pid}.tmp`
  writeFileSync(draft, text, { mode: 0o600 })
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

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")))

/** `a` and `a/b` for `a/b/c`. */
export function foldersAbove(path: string): string[] {
  const parent = parentOf(path)
  return parent ? [...foldersAbove(parent), parent] : []
}

/** The entry that is this path, or a folder above it. Folders are listed with a slash at their end. */
export function entryOver(entries: { has(entry: string): boolean }, path: string): string | undefined {
  return [...foldersAbove(path).map((folder) => `${folder}/`), path].find((entry) => entries.has(entry))
}
