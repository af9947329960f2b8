import { describeAction } from "../../core/describe.ts"
import { type EditId, reachOf, totalFreed } from "../../core/edit.ts"
import { excerpt, formatTokens, plural } from "../../core/format.ts"
import { nextRedo, nextUndo, type Reversible } from "../../core/history.ts"
import { momentOf } from "../../core/key.ts"
import type { SessionEdit } from "../../core/ledger.ts"
import { isClosing, type Line } from "../../core/line.ts"
import { blockStub } from "../../core/pruning/blocks.ts"
import { parseTag } from "../../core/tags.ts"
import type { Tree } from "../../core/tree.ts"
import { type App, at, commit, type Here, look } from "../app.ts"
import { BadArguments, noArguments, parseFlags } from "../commands/arguments.ts"
import { Refusal } from "../errors.ts"
import { forkFrom, forkSize } from "./fork.ts"
import { pin } from "./marks.ts"
import { syncTranscript } from "./transcript.ts"

export async function undo(app: App, session: string, args: string): Promise<void> {
  const [block, ...extra] = parseFlags(args, {}).positionals
  noArguments(extra)
  const ref = block === undefined ? undefined : parseTag(block)
  if (block !== undefined && ref?.kind !== "block")
    throw new BadArguments(`"${excerpt(block, 40)}" is not a block such as b2.`)
  const here = await look(app, session)
  if (ref) return restoreEdits(app, here, blockEdits(here, ref.number))

  const { ledger, context } = here
  const stillActs = (line: Line) => ledger.editsOf(line.id).some((held) => held.active && context.places.reaches(held))
  const next = nextUndo(here.tree, session, stillActs)
  if (next) return undoLine(app, here, next)
  const purged = ledger.lines.some((line) => line.type === "crop.applied" && line.data.hard === "purged")
  throw new Refusal(`Nothing to undo in this session.${purged ? " A purge cannot be undone." : ""}`)
}

export async function redo(app: App, session: string, args: string): Promise<void> {
  noArguments(parseFlags(args, {}).positionals)
  const here = await look(app, session)
  const next = nextRedo(here.tree, session)
  if (!next) {
    // A row is restored with the undo key, so this is where its user will try to hide it again.
    const last = nextUndo(here.tree, session, () => false)?.line
    const hint = last?.type === "edit.restored" ? ` Undo takes back ${describeAction(last, here.tree)}.` : ""
    throw new Refusal(`Nothing to redo in this session.${hint}`)
  }
  const { action } = next
  await reverse(app, here, next, action, true)
  if (action.data.sessionID === next.owner && (action.type === "branch.opened" || isClosing(action)))
    await app.ui.goTo(next.owner)
  app.ui.say(`↷ Redid ${describeAction(action, here.tree)}.`, "success")
}

/** From a row of the screen. */
export async function restore(app: App, session: string, ids: readonly EditId[]): Promise<void> {
  await restoreEdits(app, await look(app, session), ids)
}

function blockEdits({ ledger }: Here, number: number): EditId[] {
  const block = ledger.edits.find(({ edit, active }) => active && edit.kind === "range" && edit.block === number)
  if (!block) throw new Refusal(`There is no block b${number} to restore. /ctree report lists them.`)
  return [block.id]
}

async function restoreEdits(app: App, here: Here, ids: readonly EditId[]): Promise<void> {
  const { ledger, session, context } = here
  const asked = ledger.edits.filter((held) => held.active && ids.includes(held.id))
  const [first] = asked
  if (!first) throw new Refusal("That is already restored.")
  if (asked.some(({ line }) => line.type === "crop.applied" && line.data.hard === "purged"))
    throw new Refusal("A purge cannot be undone.")
  if (isClosing(first.line)) return undoLine(app, here, { line: first.line, owner: session.id })

  // What the user wants of a block that a later block dropped is its summary, and only a pin brings that back.
  const isAbsorbed = context.layout.ranges.some((range) => range.absorbed && range.held.id === first.id)
  if (isAbsorbed && asked.length === 1 && first.line.type === "prune.applied" && !context.layout.pins.has(first.id)) {
    await pin(app, here, first.id)
    return app.ui.say("↶ A later block covers its messages, so its summary is back, pinned.", "success")
  }

  const stubTexts = new Set(asked.map(({ edit }) => edit.kind === "range" && edit.block && blockStub(edit.block)))
  const targets = [
    ...new Set([...asked, ...ledger.edits.filter(({ edit, active }) => active && stubTexts.has(edit.text ?? ""))]),
  ]
  await commit(app, { type: "edit.restored", data: { ...at(here), targets: targets.map((held) => held.id) } })
  await syncTranscript(app, session.id)
  if (!targets.some((held) => context.places.reaches(held))) return offerWayBack(app, here, targets, "It is restored")
  const back = totalFreed(targets.map(({ edit }) => edit))
  const isInRange = first.edit.kind === "stub" && context.layout.isHidden(context.places.indexOf(first.edit.key) ?? -1)
  if (isAbsorbed || isInRange) app.ui.say("↶ Restored, but a wider range still covers it. Restore that one too.")
  else
    app.ui.say(
      back > 0 ? `↶ Restored ~${formatTokens(back)} tokens.` : `↶ Took back ${plural(targets.length, "edit")}.`,
      "success",
    )
}

async function undoLine(app: App, here: Here, target: Reversible): Promise<void> {
  const { ui, host } = app
  const { line, owner } = target
  const what = describeAction(line, here.tree)
  const back = line.data.sessionID === owner ? wayBack(line, here.tree) : undefined
  if (!(await ui.confirm(`Undo ${what}?`, back?.outcome ?? "Redo brings it back."))) return
  await reverse(app, here, target, line, false)

  const edits = owner === here.session.id ? here.ledger.editsOf(line.id) : []
  const isMoot = !back && edits.length > 0 && !edits.some((held) => here.context.places.reaches(held))
  if (isMoot && here.context.window[0]?.kind === "compaction") return offerWayBack(app, here, edits, `Undid ${what}`)
  if (back?.session && back.session !== here.session.id && (await host.session(back.session)))
    await ui.goTo(back.session)
  ui.say(`↶ Undid ${what}.${back ? ` ${back.outcome}` : ""}`, "success")
}

function wayBack(line: Line, tree: Tree): { session: string | undefined; outcome: string } | undefined {
  // A later closing keeps the branch closed.
  if (isClosing(line) && tree.branches.get(line.data.branchID)?.closedBy?.id !== line.id) return undefined
  if (line.type === "branch.opened")
    return { session: line.data.fromSessionID, outcome: "The branch counts as abandoned, and its session stays." }
  if (line.type === "branch.closed") return { session: line.data.branchID, outcome: "The branch reopens." }
  if (line.type !== "decision.recorded") return undefined
  const { length } = line.data.losers
  const reopens = ["The branch reopens", "Both branches reopen"][length] ?? `All ${length + 1} branches reopen`
  return { session: line.data.branchID, outcome: `${reopens}, and the model no longer gets the record.` }
}

/** Writes the line that takes `target` back, and lets the host's storage follow. */
async function reverse(
  app: App,
  here: Here,
  { line, owner }: Reversible,
  action: Line,
  isRedo: boolean,
): Promise<void> {
  const there = owner === here.session.id && !app.ui.canAsk ? here : await look(app, owner)
  await commit(app, { type: "action.undone", data: { ...at(there), target: line.id } })
  if (action.type === "decision.recorded" && action.data.sessionID === owner && here.options.archiveOnMerge) {
    await app.host.update(action.data.branchID, { archived: isRedo }).catch(() => undefined)
  }
  const isHard = there.ledger.lines.some((other) => other.type === "crop.applied" && other.data.hard)
  if (isHard) await syncTranscript(app, owner)
}

/** A compaction has replaced the messages, so only a branch from before it can have them back. */
async function offerWayBack(app: App, here: Here, edits: readonly SessionEdit[], done: string): Promise<void> {
  const { ui } = app
  const moot = `${done}, but OpenCode has compacted those messages since, so the model's view stays the same.`
  const reach = edits.reduce((latest, { edit }) => Math.max(latest, momentOf(reachOf(edit))), 0)
  const length = here.entries.findIndex((entry) => entry.kind === "compaction" && entry.done && entry.created > reach)
  if (!ui.canAsk || length <= 0)
    return ui.say(`${moot} To get them back, branch from before the compaction in /tree.`, "warning")
  const now = await look(app, here.session.id)
  const { size, warning } = forkSize(now, length, now.model)
  if (!(await ui.confirm("Branch from before the compaction?", [moot, size, warning].filter(Boolean).join("\n"))))
    return
  await ui.goTo(await forkFrom(app, now, { length, kind: "jump", from: here.session.id }))
}
