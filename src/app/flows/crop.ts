import {
  callTitle,
  cropCount,
  cropEdits,
  type Edit,
  entryKey,
  excerpt,
  formatTokens,
  isStep,
  type Key,
  plural,
  priceOf,
  resultTokens,
  type Session,
} from "../../core/index.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { Refusal } from "../errors.ts"
import { PACKAGE } from "../version.ts"
import { syncTranscript } from "./transcript.ts"

const MOST_LISTED = 15

export async function requireServerHalf({ journals, host }: App, session: string): Promise<void> {
  if ((await journals.about(session)).hasServerHalf) return
  throw new Refusal(
    `This needs the server half. Add "${host.traits.pluginField}": ["${PACKAGE}"] to the server's opencode.json and restart it.`,
  )
}

/** From crop mode on the screen. */
export async function cropMarks(app: App, session: string, marks: readonly Key[]): Promise<void> {
  await requireServerHalf(app, session)
  const here = await loadSession(app, session)
  const edits = cropEdits(here, here.croppable, marks)
  if (edits.length === 0)
    throw new Refusal("Nothing that is marked can be cropped now. Mark a result that the model still reads.")
  if (await app.ui.confirm(`Crop ${cropCount(edits)}?`, cropPreview(here, edits))) await applyCrop(app, here, edits)
}

function locate({ window, windowIndex }: Session, key: Key) {
  const entry = window[windowIndex.indexOf(entryKey(key)) ?? -1]
  const calls = entry && isStep(entry) ? entry.calls : []
  const place = calls.findIndex((call) => call.key === key)
  return { entry, place, call: calls[place] }
}

/** What would go, what that frees, and when it pays back. */
export function cropPreview(here: Session, edits: readonly Edit[]): string {
  const rows = edits.slice(0, MOST_LISTED).map((edit) => {
    const { entry, call } = locate(here, edit.kind === "range" ? edit.from : edit.kind === "stub" ? edit.key : "")
    if (call) return `✂ ${callTitle(call)} · ~${formatTokens(resultTokens(call))}`
    const pins = edit.kind === "range" && edit.keep.length > 0 ? " · what is pinned stays" : ""
    return `✂ turn "${excerpt(entry?.kind === "user" ? entry.text : "", 50)}" · ~${formatTokens(edit.freed)}${pins}`
  })
  if (edits.length > MOST_LISTED) rows.push(`and ${edits.length - MOST_LISTED} more`)
  const { freed, rewritten, paysBackAfter } = priceOf(here, edits)
  const price =
    freed > 0
      ? `Frees ~${formatTokens(freed)} tokens, and pays back after ${plural(paysBackAfter, "request")} (~${formatTokens(rewritten)} to cache again).`
      : "Frees no tokens, so it never pays back: the stub is as long as what it hides."
  return [...rows, price].join("\n")
}

export async function applyCrop(app: App, here: Session, edits: readonly Edit[], purge = false): Promise<void> {
  const { host, ui } = app
  const { freed, rewritten } = priceOf(here, edits)
  const hard = purge ? "purged" : here.options.hardCrop && host.setCleared ? "cleared" : undefined
  // The user may have read the confirmation for a while, and steps made meanwhile were made without the crop.
  const now = await loadSession(app, here.id)
  await commit(app, { type: "crop.applied", data: { ...lineBase(now), edits: [...edits], rewritten, hard } })
  if (hard === "cleared") await syncTranscript(app, here.id)
  for (const edit of purge ? edits : []) {
    const found = edit.kind === "stub" ? { ...locate(here, edit.key), text: edit.text } : undefined
    if (found?.entry) await host.eraseResult?.(here.id, found.entry.id, found.place, found.text)
  }
  const erased = host.eraseResult
    ? "The originals are erased from this session."
    : "Our copy is erased. OpenCode keeps its own until the session is deleted."
  const after = purge ? erased : `${ui.actor === "tui" ? "u in /tree" : "/ctree undo"} restores it.`
  const noApi =
    here.options.hardCrop && !host.setCleared
      ? ` hardCrop was skipped: OpenCode ${host.traits.name} has no such API.`
      : ""
  ui.say(`Cropped ${cropCount(edits)}, ~${formatTokens(Math.max(0, freed))} tokens. ${after}${noApi}`, "success", "✂")
}
