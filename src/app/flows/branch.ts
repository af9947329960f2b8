import {
  cleanLine,
  excerpt,
  formatTokens,
  listSome,
  type Model,
  modelName,
  type Session,
  startsTurn,
} from "../../core/index.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { BadArguments, parseFlags } from "../commands/arguments.ts"
import { Refusal, withinLimit } from "../errors.ts"
import { shareFiles } from "./files.ts"
import { FORK_IN_CLIENT, forkFrom, forkSize } from "./fork.ts"
import { stopAndReload } from "./transcript.ts"

export async function branch(app: App, session: string, args: string): Promise<void> {
  const { host, ui } = app
  const [typedName, typedModel, ...extra] = parseFlags(args, {}).positionals
  if (extra.length > 0) throw new BadArguments("Put a name with spaces in quotes.")
  if (typedName === undefined) ui.requireUser("Give the branch a name.")
  const here = await loadSession(app, session)
  if (here.tip === null) throw new Refusal("There is nothing to branch from yet. Send a message first.")

  const answer = typedName ?? (await ui.ask("Name the branch", { placeholder: "try-redis" }))
  if (answer === undefined) return
  const name = cleanLine(withinLimit(answer, "name"))
  if (name === "") throw new BadArguments("The name is blank.")
  const choice =
    typedName === undefined
      ? await pickModel(app, here)
      : { model: typedModel ? resolveModel(here.models, typedModel) : undefined }
  if (!choice) return
  const model = choice.model && { providerID: choice.model.providerID, id: choice.model.id }
  const on = model ? ` on ${model.id}` : ""

  const { size, warning } = forkSize(here, here.transcript.length, choice.model)
  const caution = `${size} ${warning}`
  if (warning && !(await ui.confirm(`Branch${on} anyway?`, caution, { answer: true, say: caution }))) return

  if (ui.actor === "cli" && awaitsName(here, host.fork !== undefined)) {
    await commit(app, { type: "branch.named", data: { ...lineBase(here), name, model } })
    if (model) await host.setModel(session, model)
    return ui.say(`This fork is now the branch ${name}${on}.`, "success", "⎇")
  }
  if (!host.fork) throw new Refusal(FORK_IN_CLIENT)
  const source = await stopAndReload(app, session)
  const fork = await forkFrom(app, source, {
    length: source.transcript.length,
    kind: "explicit",
    from: session,
    name,
    model,
  })
  await shareFiles(app, source, fork)
  const where = (await ui.goTo(fork)) ? "" : ` Open the session "⎇ ${name}" (${fork}) to work in it.`
  const undone = source.info?.revertedFrom
    ? " It leaves out the messages that OpenCode's undo hides; /redo in the parent brings them back there."
    : ""
  ui.say(`Branched to ${name}${on}.${where}${undone}`, "success", "⎇")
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
function resolveModel(models: readonly Model[], typed: string): Model {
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
