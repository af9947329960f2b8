import {
  callsOf,
  callTitle,
  cropCount,
  cropEdits,
  type Edit,
  excerpt,
  formatTokens,
  isStep,
  isStepCrop,
  type Key,
  listSome,
  type MessagePart,
  type PartEdit,
  partsOf,
  partText,
  partTitle,
  pasteOf,
  plural,
  priceOf,
  type RangeEdit,
  resultTokens,
  type Session,
  withBlockNumbers,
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

function locate({ windowIndex }: Session, key: Key) {
  const entry = windowIndex.entryOf(key)
  const calls = entry && isStep(entry) ? entry.calls : []
  const place = calls.findIndex((call) => call.key === key)
  return { entry, place, call: calls[place] }
}

/** What would go, what that frees, and when it pays back. */
export function cropPreview(here: Session, edits: readonly Edit[]): string {
  // No part of a prompt goes unseen, however long the list is.
  const [parts, others] = [edits.filter((edit) => edit.kind === "part"), edits.filter((edit) => edit.kind !== "part")]
  const rows = others.slice(0, MOST_LISTED).map((edit) => {
    const { entry, call } = locate(here, edit.kind === "range" ? edit.from : edit.kind === "stub" ? edit.key : "")
    if (call) return `✂ ${callTitle(call)} · ~${formatTokens(resultTokens(call))}`
    if (isStepCrop(edit)) return `✂ ${stepsTitle(here, edit)} · ~${formatTokens(edit.freed)}`
    const pins = edit.kind === "range" && edit.keep.length > 0 ? " · what is pinned stays" : ""
    return `✂ turn "${excerpt(entry?.kind === "user" ? entry.text : "", 50)}" · ~${formatTokens(edit.freed)}${pins}`
  })
  if (others.length > MOST_LISTED) rows.push(`and ${others.length - MOST_LISTED} more`)
  rows.unshift(...parts.flatMap((edit) => partRows(here, edit)))
  const { freed, rewritten, paysBackAfter } = priceOf(here, edits)
  const price =
    freed > 0
      ? `Frees ~${formatTokens(freed)} tokens, and pays back after ${plural(paysBackAfter, "request")} (~${formatTokens(rewritten)} to cache again).`
      : "Frees no tokens, so it never pays back: the stub is as long as what it hides."
  return [...rows, price].join("\n")
}

function stepsTitle({ window, windowIndex }: Session, edit: RangeEdit): string {
  const { first = 0, last = 0 } = windowIndex.spanOf(edit) ?? {}
  const steps = window.slice(first, last + 1)
  const calls = callsOf(steps).map(callTitle)
  return `${plural(steps.length, "step")}${calls.length > 0 ? `: ${listSome(calls, 2)}` : ""}`
}

/** A paste is shown by its first and last lines. */
function partRows(here: Session, { key, of }: PartEdit): string[] {
  const { entry } = locate(here, key)
  if (entry?.kind !== "user") return []
  const isPaste = typeof of !== "number" && entry.author === "user"
  const isIt = (part: MessagePart) => (part.kind === "attachment" ? part.place === of : part.kind === "output")
  const part = isPaste ? pasteOf(entry, of) : partsOf(entry).find(isIt)
  if (!part) return []
  const lines = isPaste ? partText(part).trim().split("\n") : []
  const ends = isPaste
    ? [`    from: ${excerpt(lines[0] ?? "", 60)}`, `    to:   ${excerpt(lines.at(-1)?.slice(-60) ?? "", 60)}`]
    : []
  return [`✂ ${partTitle(part)} · ~${formatTokens(part.tokens)}`, ...ends]
}

export async function applyCrop(app: App, here: Session, edits: readonly Edit[], purge = false): Promise<void> {
  const { host, ui } = app
  const { freed, rewritten } = priceOf(here, edits)
  const hard = purge ? "purged" : here.options.hardCrop && host.setCleared ? "cleared" : undefined
  // The user may have read the confirmation for a while, and steps made meanwhile were made without the crop.
  const now = await loadSession(app, here.id)
  await commit(app, {
    type: "crop.applied",
    data: { ...lineBase(now), edits: withBlockNumbers(now, edits), rewritten, hard },
  })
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
