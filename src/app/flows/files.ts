import { type Key, listSome, type NoteEdit, noteEdit, plural } from "../../core/index.ts"
import type { App } from "../app.ts"
import { Cancelled } from "../errors.ts"

const MOST_SHOWN = 12
const MOST_TOLD = 100

/** Empty when nothing changed, so that a dialog has no word about files. */
export const filesLeft = (files: readonly string[]): string =>
  files.length === 0
    ? ""
    : `${plural(files.length, "file")} changed there and will stay as on disk: ${listSome(files, MOST_SHOWN)}.`

export const fileList = (heading: string, files: readonly string[]): string =>
  files.length === 0 ? "" : `## ${heading}\n${listSome(files, MOST_TOLD)}`

/** Branches hold conversation, not files, so the model at the destination may be wrong about what is on disk. */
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
