import { listSome, plural } from "../../core/index.ts"
import { FILE_LIMITS, type FileChange, type FilesStatus, type Plan, type Uncovered } from "./port.ts"

/** A name with a line break, an escape or a direction mark in it is quoted, so that it stays one line of plain text. */
export function shownPath(path: string): string {
  const escaped = JSON.stringify(path).replace(
    /[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  )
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

const REASONS: Record<Uncovered["why"], string> = {
  ignored: "ignored",
  large: `over ${FILE_LIMITS.fileBytes / 2 ** 20} MiB`,
  many: "too many files",
  nested: "a repository of its own",
  unreadable: "unreadable",
  erased: "erased",
  ours: "this plugin's",
  blocked: "unsaved files are in its way",
}

const MOST_NAMED = 5

const withReasons = (files: readonly Uncovered[]) =>
  listSome(
    files.map(({ path, why }) => `${shownPath(path)} (${REASONS[why]})`),
    MOST_NAMED,
  )

/** What a dialog or a command shows of a plan: up to `most` files, then all that the user should know first. */
export function planLines(plan: Plan, most = 8): string[] {
  const { files, byHand, conflicts, skipped, uncertain } = plan
  const named = (paths: readonly string[]) => listSome(paths.map(shownPath), MOST_NAMED)
  return [
    ...files.slice(0, most).map(fileLine),
    files.length > most &&
      `and ${files.length - most} more: ${plural(files.length, "file")} in all, ${lineCounts(files)}`,
    byHand.length > 0 && `⚠ Replaces your own changes to ${named(byHand)}. Undo brings them back.`,
    ...conflicts.map(({ path, kind }) => `⚠ Conflict in ${shownPath(path)} (${kind})`),
    uncertain.length > 0 && `⚠ May hold work of more than one branch: ${named(uncertain)}.`,
    skipped.length > 0 && `Not touched: ${withReasons(skipped)}.`,
    plan.headMoved && files.length > 0 && "⚠ HEAD has moved since these files were saved. It stays where it is.",
  ].filter((line) => line !== false)
}

export const formatBytes = (bytes: number): string =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`

/** For `doctor`. */
export function statusLines(status: FilesStatus): string[] {
  if (!status.available) return [status.reason]
  const { bytes, store, kept, uncovered, fault } = status
  return [
    `Saved files take ${formatBytes(bytes)} in ${store}, with ${plural(kept, "swap")} kept.`,
    ...(uncovered.length > 0 ? [`Neither saved nor touched: ${withReasons(uncovered)}.`] : []),
    ...(fault ? [fault] : []),
  ]
}
