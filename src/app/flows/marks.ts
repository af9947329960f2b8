import { cleanLine } from "../../core/clean.ts"
import { Context } from "../../core/context.ts"
import type { Edit, EditId } from "../../core/edit.ts"
import type { Key } from "../../core/key.ts"
import { totalTokens } from "../../core/tokens.ts"
import { type App, at, commit, type Here, look } from "../app.ts"
import { BadArguments, freeText } from "../commands/arguments.ts"
import { Refusal } from "../errors.ts"
import { lineFor } from "../journal/journals.ts"
import { LIMITS, withinLimit } from "../limits.ts"
import { syncTranscript } from "./transcript.ts"

export async function labelTip(app: App, session: string, args: string): Promise<void> {
  const isBare = args.trim() === ""
  if (isBare && !app.ui.canAsk) throw new BadArguments('Give a label, or "" to remove it.')
  const here = await look(app, session)
  if (here.tip === null) throw new Refusal("There is no message to label yet. Send one first.")
  await label(app, here, here.tip, isBare ? undefined : freeText(args))
}

export async function labelRow(app: App, session: string, key: Key): Promise<void> {
  await label(app, await look(app, session), key, undefined)
}

async function label(app: App, here: Here, key: Key, given: string | undefined): Promise<void> {
  const before = here.tree.labels.get(key)
  const typed = given ?? (await app.ui.ask("Label (blank removes it)", { value: before }))
  if (typed === undefined) return
  const text = cleanLine(withinLimit(typed, "name", "label"))
  if (text === (before ?? "")) return app.ui.say(text ? "It has that label already." : "It has no label to remove.")
  await commit(app, { type: "label.set", data: { ...at(here), key, label: text || null } })
  app.ui.say(text ? `Labelled "${text}".` : "Label removed.", "success")
}

export async function togglePin(app: App, session: string, target: Key | EditId): Promise<void> {
  const here = await look(app, session)
  const held = here.context.layout.pins.get(target)
  if (held) await commit(app, { type: "edit.restored", data: { ...at(here), targets: [held.id] } })
  else await pin(app, here, target)
  await syncTranscript(app, session)
  app.ui.say(held ? "Unpinned." : "Pinned. No crop, prune or trim will hide it.", "success")
}

export const pin = (app: App, here: Here, target: Key | EditId) =>
  commit(app, { type: "pin.set", data: { ...at(here), edits: [pinEdit(here, target)] } })

function pinEdit(here: Here, target: Key | EditId): Edit {
  const { context, ledger } = here
  const block = context.layout.ranges.find((range) => range.held.id === target)?.held
  const key = block?.edit.to ?? target
  const entry = context.window[context.places.indexOf(key) ?? -1]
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
  const line = lineFor({ type: "pin.set", data: { ...at(here), edits: [edit] } }, "tui")
  const pinned = new Context(context.window, [...ledger.edits, { id: "", edit, line, active: true, switches: [] }])
  return { ...edit, freed: totalTokens(context.sent) - totalTokens(pinned.sent) }
}
