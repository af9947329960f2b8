import { cleanLine } from "../../core/clean.ts"
import { type App, at, commit, cutNote } from "../app.ts"
import { withinLimit } from "../limits.ts"
import type { Closing } from "./closing.ts"
import { filesLeft, offerFilesNote } from "./files.ts"
import { atTip, syncTranscript } from "./transcript.ts"

export async function discard(
  app: App,
  { name, trunk, files, isCut, data, children }: Closing,
  typedNote: string,
): Promise<void> {
  const { ui } = app
  const note = typedNote || !ui.canAsk ? typedNote : await ui.ask(`Discard ${name}? Add a note, or leave it blank`)
  if (note === undefined) return
  const closed = { ...data, note: cleanLine(withinLimit(note, "note")) }
  const edits = await offerFilesNote(app, files, trunk.tip)
  const where = edits.length > 0 ? await atTip(app, trunk.session.id, edits) : at(trunk)
  await commit(app, { type: "branch.closed", data: { ...where, ...closed } })
  if (edits.length > 0) await syncTranscript(app, trunk.session.id)
  await ui.goTo(trunk.session.id)
  const cut = isCut && cutNote("Other files may have changed too, as the search for them covers")
  ui.say([`Discarded ${name}.`, filesLeft(files), cut, children].filter(Boolean).join(" "), "success")
}
