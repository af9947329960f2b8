import {
  changedFiles,
  type Entry,
  type Key,
  listSome,
  type NoteEdit,
  noteEdit,
  plural,
  type Session,
} from "../../core/index.ts"
import { type App, commit } from "../app.ts"
import { Cancelled } from "../errors.ts"
import { awaitsFilesNote, unmergedWork } from "../files/places.ts"
import { MOST_TOLD } from "../files/wording.ts"

const MOST_SHOWN = 12

/** Empty when nothing changed, so that a dialog has no word about files. */
export const filesLeft = (files: readonly string[]): string =>
  files.length === 0
    ? ""
    : `${plural(files.length, "file")} changed there and will stay as on disk: ${listSome(files, MOST_SHOWN)}.`

export const fileList = (heading: string, files: readonly string[]): string =>
  files.length === 0 ? "" : `## ${heading}\n${listSome(files, MOST_TOLD)}`

/** Only where no files are saved: the list then comes from tool calls and may be out of date, so the user decides. */
export async function offerFilesNote({ ui }: App, files: readonly string[], after: Key | null): Promise<NoteEdit[]> {
  if (files.length === 0) return []
  const choices = [
    { value: true, title: "Tell the model", detail: "adds a short note with the paths" },
    { value: false, title: "Say nothing" },
  ]
  const tell = await ui.choose("Tell the model about the changed files?", choices, filesLeft(files), { answer: false })
  if (tell === undefined) throw new Cancelled()
  const text = `These files were changed on another branch of this conversation, and are still changed on disk. Read them again before relying on them: ${listSome(files, MOST_TOLD)}`
  return tell ? [noteEdit("files", after, text, "◇ ")] : []
}

/** What the disk holds now becomes these sessions' files. It goes on beside whatever the user does next. */
export async function adoptFiles({ journals }: App, { id, tree }: Session, sessions: readonly string[]): Promise<void> {
  const files = await journals.files(id)
  files?.adopt(tree.id, sessions).catch(() => undefined)
}

/** A branch from the tip starts from the disk, unless that is not its source's: then its model is owed the note too. */
export async function shareFiles(app: App, source: Session, fork: string): Promise<void> {
  if (!awaitsFilesNote(source.tree, source.id)) return adoptFiles(app, source, [source.id, fork])
  await commit(app, { type: "files.left", data: { sessionID: fork, tip: source.tip, edits: [] } })
}

/** The paths that a branch has changed since its last merge. Where none were saved, those that `own` names. */
export async function filesChangedBy({ journals }: App, here: Session, own: readonly Entry[]): Promise<string[]> {
  const { worktree, mergedThrough } = here.branch ?? {}
  const inWorktree =
    worktree &&
    mergedThrough === undefined &&
    (await journals
      .worktrees(here.id)
      .inspect(worktree.id)
      .catch(() => undefined))
  if (inWorktree) return inWorktree.files.map(({ path }) => path)
  const files = await journals.files(here.id)
  const [saved] = (await files?.changes(here.tree.id, [unmergedWork(here)]).catch(() => undefined)) ?? []
  return saved ? saved.files.map(({ path }) => path) : changedFiles(own, here.directory)
}
