import {
  fileLine,
  formatBytes,
  type Key,
  lineCounts,
  listSome,
  type NoteEdit,
  noteEdit,
  plural,
  shownPath,
  someRows,
} from "../../core/index.ts"
import { FILE_LIMITS, type FilesStatus, type Plan, type Uncovered } from "./port.ts"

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
/** Paths in a note for the model. */
export const MOST_TOLD = 100

const withReasons = (files: readonly Uncovered[]) =>
  listSome(
    files.map(({ path, why }) => `${shownPath(path)} (${REASONS[why]})`),
    MOST_NAMED,
  )

/** What a dialog or a command shows of a plan: up to `most` files, then all that the user should know first. */
export function planLines(plan: Plan, most = 8): string[] {
  const { files } = plan
  const rest = `more: ${plural(files.length, "file")} in all, ${lineCounts(files)}`
  return [...someRows(files.map(fileLine), most, rest), ...warningLines(plan, most)]
}

export function warningLines(plan: Plan, most = 8): string[] {
  const { files, byHand, conflicts, skipped, exposed, uncertain } = plan
  const named = (paths: readonly string[]) => listSome(paths.map(shownPath), MOST_NAMED)
  return [
    byHand.length > 0 && `⚠ Replaces your own changes to ${named(byHand)}. Undo brings them back.`,
    ...conflicts.slice(0, most).map(({ path, kind }) => `⚠ Conflict in ${shownPath(path)} (${kind})`),
    conflicts.length > most && `⚠ And in ${named(conflicts.slice(most).map(({ path }) => path))}.`,
    uncertain.length > 0 && `⚠ May hold work of more than one branch: ${named(uncertain)}.`,
    exposed.length > 0 && `⚠ Git will no longer ignore ${named(exposed)}. Take care what you commit.`,
    skipped.length > 0 && `Not touched: ${withReasons(skipped)}.`,
    plan.headMoved && files.length > 0 && "⚠ HEAD has moved since these files were saved. It stays where it is.",
  ].filter((line) => line !== false)
}

/** For the model of a branch whose files the user did not bring. Nothing if the disk does not differ. */
export function differenceNote(plan: Plan | undefined, after: Key | null): NoteEdit[] {
  const paths = plan?.files.flatMap(({ from, path }) => (from ? [from, path] : path)).map(shownPath) ?? []
  const text = `These files on disk are not as this branch of the conversation left them. Read them again before relying on them (paths are from the top of the repository): ${listSome(paths, MOST_TOLD)}`
  return paths.length > 0 ? [noteEdit("files", after, text, "◇ ")] : []
}

export const FILES_OFF =
  "Files are not saved here. That needs the server half, and files.enabled set to true if OpenCode's snapshots are off."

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
