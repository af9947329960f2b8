import {
  callsOf,
  copyText,
  isReminder,
  type JournalLine,
  type NoteEdit,
  ofKind,
  type Session,
  type SessionEdit,
} from "../../core/index.ts"
import { type App, lineBase, loadSession } from "../app.ts"
import { messageOf } from "../errors.ts"

/**
 * Brings the host's transcript into line with the journal: the copies of records, and hard crops.
 * The model's view needs none of it, so whatever cannot be done now is left for the next command.
 */
export async function syncTranscript(app: App, session: string): Promise<void> {
  try {
    const here = await loadSession(app, session)
    await syncCleared(app, here)
    await postCopies(app, here)
  } catch (error) {
    app.ui.say(
      `It is saved, but OpenCode's transcript does not show it yet (${messageOf(error)}). Opening /tree tries again.`,
      "warning",
    )
  }
}

/** Finishes what a crash or a busy session left undone. Most sessions have nothing that their transcript must show. */
export async function catchUp(app: App, session: string): Promise<void> {
  const tree = await app.journals.tree(session).catch(() => undefined)
  const shows = ({ edit, line }: SessionEdit) => setsCleared(line) || (edit.kind === "note" && !isReminder(edit))
  if (tree?.journalOf(session).edits.some(shows)) await syncTranscript(app, session)
}

const setsCleared = (line: JournalLine) => line.type === "crop.applied" && line.data.hard === "cleared"

async function postCopies({ host }: App, { id, info, journal, transcript, windowIndex }: Session): Promise<void> {
  const shown = new Set(transcript.map((entry) => entry.kind === "copy" && entry.action))
  const missing = journal.lines.flatMap((line) => {
    // An edited record still belongs to its first line, so a second copy would pass for one whose journal was lost.
    const hasCopy = line.type !== "files.noted" && line.type !== "edit.revised"
    if (line.data.sessionID !== id || !hasCopy || shown.has(line.id)) return []
    const notes = journal.editsOf(line.id).filter(ofKind("note"))
    const due = notes.filter(({ active, edit }) => active && !isReminder(edit) && !windowIndex.isCompacted(edit.after))
    const text = due.map(({ edit }) => edit.text).join("\n\n")
    // Without its mark, which the user may have edited away, a copy would be a prompt.
    return due.length > 0 ? [copyText(/^[◆◇]/.test(text) ? text : `◆ ${text}`, line.id)] : []
  })
  // A post would make OpenCode's pending undo final, and a busy session would answer it.
  if (missing.length === 0 || info?.revertedFrom || (await host.isBusy(id))) return
  for (const text of missing) await host.post(id, text)
}

async function syncCleared({ host }: App, { id, journal, transcript, resolved }: Session): Promise<void> {
  const hard = journal.edits.filter(ofKind("stub")).filter(({ line }) => setsCleared(line))
  if (hard.length === 0 || !host.setCleared) return
  const keys = new Set(hard.map(({ edit }) => edit.key))
  const hidden = new Set(
    hard.filter(({ active, edit }) => active && !resolved.pins.has(edit.key)).map(({ edit }) => edit.key),
  )
  for (const entry of transcript) {
    for (const [place, call] of callsOf([entry]).entries()) {
      const wanted = hidden.has(call.key)
      if (keys.has(call.key) && call.status === "ok" && wanted !== (call.cleared ?? false))
        await host.setCleared(id, entry.id, place, wanted)
    }
  }
}

/** The start of a line's data for notes that go last in a session, which may have moved on during a dialog. */
export async function atTip(app: App, session: string, notes: readonly NoteEdit[]) {
  const now = await loadSession(app, session)
  return { ...lineBase(now), edits: notes.map((note) => ({ ...note, after: now.tip })) }
}
