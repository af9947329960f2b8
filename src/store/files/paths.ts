import { join, relative, sep } from "node:path"

// Paths within a checkout, as git writes them: from its top, with forward slashes.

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

export const fromRoot = (root: string, path: string): string => relative(root, path).replaceAll(sep, "/")

export const isInside = (root: string, path: string): boolean => `${path}${sep}`.startsWith(join(root, sep))
