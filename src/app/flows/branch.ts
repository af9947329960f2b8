import { cleanLine } from "../../core/clean.ts"
import { startsTurn } from "../../core/entry.ts"
import { excerpt, formatTokens, listSome } from "../../core/format.ts"
import { type Model, modelName } from "../../core/model.ts"
import { entriesAfter } from "../../core/price.ts"
import { branchTitle } from "../../core/session.ts"
import { type App, at, commit, type Here, look } from "../app.ts"
import { BadArguments, parseFlags } from "../commands/arguments.ts"
import { Refusal } from "../errors.ts"
import { withinLimit } from "../limits.ts"
import { dress, FORK_IN_CLIENT, forkFrom, forkSize } from "./fork.ts"
import { settled } from "./transcript.ts"

export async function branch(app: App, session: string, args: string): Promise<void> {
  const { host, ui } = app
  const [typedName, typedModel, ...extra] = parseFlags(args, {}).positionals
  if (extra.length > 0) throw new BadArguments("Put a name with spaces in quotes.")
  if (typedName === undefined && !ui.canAsk) throw new BadArguments("Give the branch a name.")
  const here = await look(app, session)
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

  const { size, warning } = forkSize(here, here.entries.length, choice.model)
  if (warning && !(await ui.confirm(`Branch${on} anyway?`, `${size} ${warning}`))) return
  const caution = warning && !ui.canAsk ? ` ${size} ${warning}` : ""

  if (!ui.canAsk && awaitsName(here, host.fork !== undefined)) {
    await commit(app, { type: "branch.named", data: { ...at(here), name, model } })
    await dress(app, session, name, model)
    return ui.say(`⎇ This fork is now the branch ${name}${on}.${caution}`, "success")
  }
  if (!host.fork) throw new Refusal(FORK_IN_CLIENT)
  const source = ui.canAsk ? await settled(app, session) : here
  const fork = await forkFrom(app, source, {
    length: source.entries.length,
    kind: "explicit",
    from: session,
    name,
    model,
  })
  await ui.goTo(fork)
  const where = ui.canAsk ? "" : ` Open the session "${branchTitle(name)}" (${fork}) to work in it.`
  const undone = source.session.revertedFrom
    ? " It leaves out the messages that OpenCode's undo hides; /redo in the parent brings them back there."
    : ""
  ui.say(`⎇ Branched to ${name}${on}.${where}${caution}${undone}`, "success")
}

/** A client's own fork takes the name, in place of being forked again: when it is fresh, or when we cannot fork. */
function awaitsName({ branch, entries }: Here, canFork: boolean): boolean {
  if (branch?.opened.data.kind !== "native" || branch.name !== undefined) return false
  return !canFork || !entriesAfter(entries, branch.anchor).some(startsTurn)
}

async function pickModel({ ui }: App, here: Here): Promise<{ model: Model | undefined } | undefined> {
  const others = here.models.filter((model) => model !== here.model)
  if (others.length === 0) return { model: undefined }
  const choices = [undefined, ...others].map((model) => ({
    value: { model },
    title: model ? modelName(model) : "Keep the current model",
    detail: model
      ? `${formatTokens(model.window)} window${forkSize(here, here.entries.length, model).warning ? " · too small" : ""}`
      : here.model?.id,
  }))
  return ui.choose("Model for the branch", choices, forkSize(here, here.entries.length, undefined).size)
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
