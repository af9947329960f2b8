import { escapedJson } from "./format.ts"

// What happened to files, as the file store reports it and as screens and dialogs word it.

export interface FileChange {
  readonly path: string
  readonly kind: "added" | "changed" | "removed" | "renamed"
  /** The old path of a renamed file. */
  readonly from?: string
  readonly added: number
  readonly removed: number
  readonly binary: boolean
}

export interface Patch extends FileChange {
  /** A unified diff with git's header. Empty if `tooLong`. It is the user's text: clean it for a screen. */
  readonly text: string
  readonly tooLong: boolean
}

export interface Changes {
  readonly files: readonly FileChange[]
  /** Another branch ran in the folder at the same time, or a capture came late or not at all. */
  readonly uncertain: boolean
}

/** A name with a line break, an escape or a direction mark in it is quoted, so that it stays one line of plain text. */
export function shownPath(path: string): string {
  const escaped = escapedJson(path)
  return escaped === `"${path}"` ? path : escaped
}

/** `+12 −3`. */
export function lineCounts(files: readonly FileChange[]): string {
  const total = (side: "added" | "removed") => files.reduce((sum, file) => sum + file[side], 0)
  return `+${total("added")} −${total("removed")}`
}

/** `src/a.ts +12 −3`, or `b.png binary (new)`. */
export function fileLine(file: FileChange): string {
  const name = `${file.from ? `${shownPath(file.from)} → ` : ""}${shownPath(file.path)}`
  const remark = { added: " (new)", removed: " (deleted)", changed: "", renamed: "" }[file.kind]
  return `${name} ${file.binary ? "binary" : lineCounts([file])}${remark}`
}
