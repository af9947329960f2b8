import {
  cleanLine,
  type Edit,
  type EditId,
  type Key,
  LIMITS,
  Projection,
  type Session,
  totalTokens,
} from "../../core/index.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { freeText } from "../commands/arguments.ts"
import { Refusal, withinLimit } from "../errors.ts"
import { lineFor } from "../journal/tree-cache.ts"
import { syncTranscript } from "./transcript.ts"

export async function labelTip(app: App, session: string, args: string): Promise<void> {
  const isBare = args.trim() === ""
  if (isBare) app.ui.requireUser('Give a label, or "" to remove it.')
  const here = await loadSession(app, session)
  if (here.tip === null) throw new Refusal("There is no message to label yet. Send one first.")
  await label(app, here, here.tip, isBare ? undefined : freeText(args))
}

export async function labelRow(app: App, session: string, key: Key): Promise<void> {
  await label(app, await loadSession(app, session), key, undefined)
}

async function label(app: App, here: Session, key: Key, given: string | undefined): Promise<void> {
  const before = here.tree.labels.get(key)
  const typed = given ?? (await app.ui.ask("Label (blank removes it)", { value: before }))
  if (typed === undefined) return
  const text = cleanLine(withinLimit(typed, "name", "label"))
  if (text === (before ?? "")) return app.ui.say(text ? "It has that label already." : "It has no label to remove.")
  await commit(app, { type: "label.set", data: { ...lineBase(here), key, label: text || null } })
  app.ui.say(text ? `Labelled "${text}".` : "Label removed.", "success")
}

export async function togglePin(app: App, session: string, target: Key | EditId): Promise<void> {
  const here = await loadSession(app, session)
  const applied = here.resolved.pins.get(target)
  if (applied) await commit(app, { type: "edit.restored", data: { ...lineBase(here), targets: [applied.id] } })
  else await pin(app, here, target)
  await syncTranscript(app, session)
  app.ui.say(applied ? "Unpinned." : "Pinned. No crop, prune or trim will hide it.", "success")
}

export const pin = (app: App, here: Session, target: Key | EditId) =>
  commit(app, { type: "pin.set", data: { ...lineBase(here), edits: [pinEdit(here, target)] } })

function pinEdit(here: Session, target: Key | EditId): Edit {
  const { resolved, window, windowIndex, journal } = here
  const block = resolved.ranges.find((range) => range.applied.id === target)?.applied
  const key = block?.edit.to ?? target
  const entry = windowIndex.entryOf(key)
  if (!entry)
    throw new Refusal("The model no longer reads that here. Pin a row of this session, after its last compaction.")
  const words = entry.key === target && (entry.kind === "user" || entry.kind === "step") ? entry.text : ""
  const edit = {
    kind: "pin",
    key,
    block: block?.id,
    text: words.trim() && words.length <= LIMITS.record ? words : undefined,
    freed: 0,
  } as const

  // What the pin brings back is the difference that it makes to the request.
  const line = lineFor({ type: "pin.set", data: { ...lineBase(here), edits: [edit] } }, "tui")
  const pinned = new Projection(window, [...journal.edits, { id: "", edit, line, active: true, switches: [] }])
  return { ...edit, freed: totalTokens(here.sent) - totalTokens(pinned.sent) }
}
