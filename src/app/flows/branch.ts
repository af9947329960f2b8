import type { Destination } from "../../core/index.ts"
import {
  entriesAfter,
  excerpt,
  formatTokens,
  listSome,
  type Model,
  modelName,
  refOf,
  type Session,
  sentences,
  startsTurn,
} from "../../core/index.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { BadArguments, branchName, parseFlags, SWITCH } from "../commands/arguments.ts"
import { Refusal } from "../errors.ts"
import { placeIn } from "../files/places.ts"
import type { Place } from "../files/port.ts"
import {
  forkFor,
  type Prepared,
  prepareWorktrees,
  refuseIfUnmovable,
  requireFolder,
  settleIn,
  showSetupFailure,
  whereabouts,
} from "../worktrees/opening.ts"
import { shareFiles } from "./files.ts"
import { FORK_IN_CLIENT, forkFrom, forkSize, settledLength } from "./fork.ts"
import { placeOf, planMove } from "./jump.ts"

export async function branch(app: App, session: string, args: string): Promise<void> {
  const { host, ui } = app
  const { values, positionals } = parseFlags(args, { worktree: SWITCH })
  const [typedName, typedModel, ...extra] = positionals
  if (extra.length > 0) throw new BadArguments("Put a name with spaces in quotes.")
  if (typedName === undefined) ui.requireUser("Give the branch a name.")
  if (values.worktree) await requireFolder(app, session, session)
  const here = await loadSession(app, session)
  if (here.tip === null) throw new Refusal("There is nothing to branch from yet. Send a message first.")

  const name = await nameOf(app, typedName)
  if (name === undefined) return
  const choice =
    typedName === undefined
      ? await pickModel(app, here)
      : { model: typedModel ? resolveModel(here.models, typedModel) : undefined }
  if (!choice) return
  const model = choice.model && refOf(choice.model)
  const on = model ? ` on ${model.id}` : ""

  const { size, warning } = forkSize(here, here.transcript.length, choice.model)
  const caution = `${size} ${warning}`
  if (warning && !(await ui.confirm(`Branch${on} anyway?`, caution, { answer: true, say: caution }))) return

  if (ui.actor === "cli" && awaitsName(here, host.fork !== undefined)) {
    if (values.worktree) await refuseIfUnmovable(app, here)
    const [worktree] = values.worktree ? await prepareWorktrees(app, here, [name], await placeOfFork(app, here)) : []
    const moved = worktree && (await moveIn(app, session, session, worktree))
    await commit(app, { type: "branch.named", data: { ...lineBase(here), name, model } })
    if (model) await host.setModel(session, model)
    return ui.say(sentences(`This fork is now the branch ${name}${on}.`, moved), "success", "⎇")
  }
  if (!host.fork) throw new Refusal(FORK_IN_CLIENT)
  const [worktree] = values.worktree ? await prepareWorktrees(app, here, [name]) : []
  const source = await loadSession(app, session)
  const length = await settledLength(app, source)
  const plan = { length, kind: "explicit", from: session, name, model } as const
  const fork = await (worktree ? forkFor(app, session, plan, worktree) : forkFrom(app, source, plan))
  const moved = worktree ? await moveIn(app, session, fork, worktree) : void (await shareFiles(app, source, fork))
  const remarks = sentences(
    `Branched to ${name}${on}.`,
    !(await ui.goTo(fork)) && `Open the session "⎇ ${name}" (${fork}) to work in it.`,
    (await host.isBusy(session)) &&
      `The reply in ${source.name} carries on, and this branch starts before its unfinished step.`,
    source.info?.revertedFrom &&
      "It leaves out the messages that OpenCode's undo hides; /redo in the parent brings them back there.",
    moved,
  )
  ui.say(remarks, "success", "⎇")
}

/** Where a branch in a worktree starts. Without `place`, its files are those on disk. */
export interface StartingPoint {
  readonly source: Session
  /** How many of the source's messages it copies. */
  readonly length: number
  readonly place?: Place
  /** The prompt that it leaves out, if the row was one of the user's turns. */
  readonly prefill?: string
}

export async function pointOfRow(app: App, session: string, to: Destination): Promise<StartingPoint> {
  await requireFolder(app, session, to.session)
  const move = await planMove(app, await loadSession(app, session), to)
  const { target: source, prefill } = move
  const isOnDisk = move.kind === "switch" && (source.id === session || (await app.host.isBusy(source.id)))
  const length = Math.min(move.length, await settledLength(app, source))
  return { source, length, place: isOnDisk ? undefined : placeOf(move), prefill }
}

/** From a row of the screen, in a worktree that holds the files of that turn. */
export async function branchAtRow(app: App, session: string, to: Destination): Promise<void> {
  const { source, length, place, prefill } = await pointOfRow(app, session, to)
  const name = await nameOf(app, undefined)
  if (name === undefined) return
  const [worktree] = await prepareWorktrees(app, source, [name], place)
  if (!worktree) return
  const plan = { length, kind: "explicit", from: session, name } as const
  const fork = await forkFor(app, source.id, plan, worktree)
  const moved = await moveIn(app, session, fork, worktree)
  await app.ui.goTo(fork, prefill)
  app.ui.say(`Branched to ${name}. ${moved}`, "success", "⎇")
}

async function nameOf({ ui }: App, typed: string | undefined): Promise<string | undefined> {
  const answer = typed ?? (await ui.ask("Name the branch", { placeholder: "try-redis" }))
  return answer === undefined ? undefined : branchName(answer)
}

async function moveIn(app: App, via: string, session: string, worktree: Prepared): Promise<string> {
  await settleIn(app, via, session, worktree)
  await showSetupFailure(app, worktree)
  return whereabouts(worktree)
}

/** The turn at which a client's fork ends, unless the disk is as near to it: its parent went no further, or it has worked. */
async function placeOfFork({ host }: App, fork: Session): Promise<Place | undefined> {
  const { branch, own, transcript } = fork
  if (!branch || own.some(startsTurn) || !(await host.session(branch.parent))) return undefined
  const later = entriesAfter(await host.transcript(branch.parent), branch.anchor)
  return later.some(startsTurn) ? placeIn(fork, transcript, "end") : undefined
}

/** A client's own fork takes the name, in place of being forked again: when it is fresh, or when we cannot fork. */
function awaitsName({ branch, own }: Session, canFork: boolean): boolean {
  if (branch?.opened.data.kind !== "native" || branch.name !== undefined) return false
  return !canFork || !own.some(startsTurn)
}

async function pickModel({ ui }: App, here: Session): Promise<{ model: Model | undefined } | undefined> {
  const others = here.models.filter((model) => model !== here.model)
  if (others.length === 0) return { model: undefined }
  const choices = [undefined, ...others].map((model) => ({
    value: { model },
    title: model ? modelName(model) : "Keep the current model",
    detail: model
      ? `${formatTokens(model.window)} window${forkSize(here, here.transcript.length, model).warning ? " · too small" : ""}`
      : here.model?.id,
  }))
  return ui.choose("Model for the branch", choices, forkSize(here, here.transcript.length, undefined).size)
}

/** By `provider/id`, by id, or by a fragment that only one model has. */
export function resolveModel(models: readonly Model[], typed: string): Model {
  const wanted = typed.toLowerCase()
  const tests = [
    (model: Model) => modelName(model).toLowerCase() === wanted,
    (model: Model) => model.id.toLowerCase() === wanted,
    (model: Model) => modelName(model).toLowerCase().includes(wanted),
  ]
  const [only, ...more] = tests.map((test) => models.filter(test)).find((found) => found.length > 0) ?? []
  if (only && more.length === 0) return only
  const shown = excerpt(typed, 60)
  if (only)
    throw new BadArguments(`"${shown}" could be ${listSome([only, ...more].map(modelName), 5)}. Give one in full.`)
  throw new BadArguments(
    `No model matches "${shown}". Pick from ${listSome(models.map(modelName), 5)}, or put a name with spaces in quotes.`,
  )
}
