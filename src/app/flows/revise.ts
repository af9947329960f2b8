// Changing an edit after it was made. The new one takes the old one's place, and one undo brings the old one back.
import {
  bodyOf,
  type Edit,
  type EditId,
  entryKey,
  entryTokens,
  formatTokens,
  isRevisable,
  type Key,
  recordEdit,
  type Session,
  type SessionEdit,
  textTokens,
} from "../../core/index.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { Refusal } from "../errors.ts"
import { requireServerHalf } from "./crop.ts"
import { review } from "./review.ts"

function inForce(here: Session, id: EditId): SessionEdit {
  const applied = here.liveEdits.find((candidate) => candidate.id === id)
  if (!applied) throw new Refusal("The model no longer reads that here, so there is nothing to change.")
  return applied
}

const replace = (app: App, here: Session, target: EditId, edit: Edit) =>
  commit(app, { type: "edit.revised", data: { ...lineBase(here), target, edits: [edit] } })

/** Opens a record, a summary or a block's summary in the editor. */
export async function revise(app: App, session: string, id: EditId): Promise<void> {
  await requireServerHalf(app, session)
  const { edit } = inForce(await loadSession(app, session), id)
  if (!isRevisable(edit)) throw new Refusal("Only a record, a summary or a block's summary can be edited.")
  const isRecord = edit.kind === "note" && edit.cause === "record"
  const heading = isRecord ? "" : edit.text.slice(0, edit.bodyAt ?? 0)
  const before = (isRecord ? edit.text : bodyOf(edit)).trim()
  await review(app, {
    title: `Edit the ${isRecord ? "record" : "summary"}`,
    heading: "The model reads this from its next request on. Undo brings the old text back.",
    text: before,
    limit: isRecord ? "record" : "summary",
    async land(body) {
      if (body === before) return app.ui.say("The text is the same, so nothing was changed.")
      const now = await loadSession(app, session)
      inForce(now, id)
      const text = heading + body
      const freed = edit.freed + textTokens(edit.text) - textTokens(text)
      await replace(app, now, id, isRecord ? recordEdit(edit.after, text) : { ...edit, text, freed })
      app.ui.say(`Saved, ~${formatTokens(textTokens(text))} tokens. Undo brings the old text back.`, "success", "◆")
    },
  })
}

/** Takes one step out of a trimmed block. False if the block hides no other, and is simply to be restored. */
export async function restoreStep(app: App, here: Session, id: EditId, key: Key): Promise<boolean> {
  const { edit } = inForce(here, id)
  const span = edit.kind === "range" ? here.windowIndex.spanOf(edit) : undefined
  if (edit.kind !== "range" || !span) return false
  const hidden = here.window.slice(span.first, span.last + 1).filter((entry) => !edit.keep.includes(entry.key))
  const step = hidden.find((entry) => entry.key === entryKey(key))
  if (!step || hidden.length === 1) return false
  await replace(app, here, id, { ...edit, keep: [...edit.keep, step.key], freed: edit.freed - entryTokens(step) })
  return true
}
