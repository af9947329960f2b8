import type { Destination } from "../../core/index.ts"
import {
  dotted,
  excerpt,
  formatMoney,
  formatTokens,
  listSome,
  type Model,
  modelName,
  plural,
  refOf,
  type Session,
  textTokens,
} from "../../core/index.ts"
import { type App, commit, lineBase, loadSession } from "../app.ts"
import { BadArguments, flagsThenText, SWITCH, VALUE } from "../commands/arguments.ts"
import { Cancelled, messageOf, Refusal, withinLimit } from "../errors.ts"
import {
  forkFor,
  prepareWorktrees,
  requireFolder,
  settleIn,
  setupFailed,
  showSetupFailure,
  worktreesFor,
} from "../worktrees/opening.ts"
import { pointOfRow, resolveModel, type StartingPoint } from "./branch.ts"
import { compare } from "./compare.ts"
import { forkSize, settledLength } from "./fork.ts"
import { stopAll } from "./replies.ts"

const FEWEST = 2
const MOST = 4
/** The limit that is proposed: this many of the dearest first request, and at least so many dollars. */
const USUAL_LIMIT = { requests: 20, dollars: 2 }

const FLAGS = {
  model: { type: "string", multiple: true },
  limit: VALUE,
  apply: SWITCH,
  stop: SWITCH,
} as const

interface Entrant {
  readonly model: Model
  readonly hint: string
}

interface Terms {
  readonly prompt: string
  readonly entrants: readonly Entrant[]
  /** Dollars for each branch, or infinity. */
  readonly limit: number
}

export async function race(app: App, session: string, args: string): Promise<void> {
  const { host, ui } = app
  const { values, text } = flagsThenText(args, FLAGS)
  if (values.stop) return stopRace(app, session)
  await requireFolder(app, session, session)
  const before = await loadSession(app, session)
  if (before.tip === null) throw new Refusal("There is nothing to branch from yet. Send a message first.")
  if (!host.fork) throw new Refusal("OpenCode V2 does not let a server command fork. Use /race in the TUI.")
  const typed = values.model?.map((name) => ({ model: resolveModel(before.models, name), hint: "" }))
  if (typed && (typed.length < FEWEST || typed.length > MOST))
    throw new BadArguments(`Give --model ${FEWEST} to ${MOST} times, once for each branch.`)
  const typedLimit = values.limit === undefined ? undefined : parseLimit(values.limit)
  if (!text || !typed) ui.requireUser("Give the models and a prompt.")
  await worktreesFor(app, session)

  const from = { source: before, length: await settledLength(app, before) }
  await runRace(app, from, { prompt: text, entrants: typed, limit: typedLimit, apply: values.apply })
}

/** From a row of the screen, with the files of that turn. On one of the user's turns, that prompt is raced anew. */
export async function raceAtRow(app: App, session: string, to: Destination): Promise<void> {
  await worktreesFor(app, session)
  await runRace(app, await pointOfRow(app, session, to), {})
}

/** It asks for whatever was not typed. */
async function runRace(app: App, from: StartingPoint, typed: Partial<Terms> & { apply?: boolean }): Promise<void> {
  const { ui } = app
  const answer = typed.prompt || (await ui.ask("The prompt for every branch", { value: from.prefill }))
  if (answer === undefined) return
  const prompt = withinLimit(answer, "arguments", "prompt").trim()
  if (prompt === "") throw new BadArguments("The prompt is blank.")
  const entrants = typed.entrants ?? (await pickEntrants(app, from.source))
  const limit = await confirmRace(app, from, { ...typed, prompt, entrants })
  if (limit === undefined) return
  if ((await start(app, from, { prompt, entrants, limit })) && ui.table) await compare(app, from.source.id, "")
}

export async function stopRace(app: App, session: string): Promise<void> {
  const { lines } = await app.journals.tree(session)
  const count = await stopAll(
    app,
    lines.flatMap(({ type, data }) => (type === "race.started" ? data.branches : [])),
  )
  app.ui.say(count > 0 ? `Stopped ${plural(count, "branch", "branches")}.` : "No race is running in this tree.")
}

/** Dollars. `none` gives infinity. */
function parseLimit(typed: string): number {
  if (/^\s*(none|no|off)\s*$/i.test(typed)) return Number.POSITIVE_INFINITY
  const dollars = Number(/^\s*\$?\s*(\d*\.?\d+)\s*\$?\s*$/.exec(typed)?.[1])
  if (dollars > 0) return dollars
  throw new BadArguments(`"${excerpt(typed, 20)}" is not a limit. Give dollars, such as 1.50, or none.`)
}

async function pickEntrants({ ui }: App, here: Session): Promise<Entrant[]> {
  const entrants: Entrant[] = []
  const models = here.models.toSorted((a, b) => Number(b === here.model) - Number(a === here.model))
  const choices = models.map((model) => ({
    value: model,
    title: modelName(model),
    detail: dotted(model === here.model && "current", `${formatTokens(model.window)} window`),
  }))
  while (entrants.length < MOST) {
    const enough = entrants.length >= FEWEST ? [{ value: "enough" as const, title: "No more branches" }] : []
    const model = await ui.choose<Model | "enough">(`Model for branch ${entrants.length + 1}`, [...enough, ...choices])
    if (model === "enough") break
    const hint = model && (await ui.ask(`A hint for branch ${entrants.length + 1} alone, or leave it blank`))
    if (!model || hint === undefined) throw new Cancelled()
    entrants.push({ model, hint: withinLimit(hint, "note", "hint").trim() })
  }
  return entrants
}

/** Gives the limit that the user has agreed to, or `undefined` if they have not. */
async function confirmRace(
  { ui }: App,
  { source, length }: StartingPoint,
  { prompt, entrants, limit: typedLimit, apply }: Omit<Terms, "limit"> & { limit?: number; apply?: boolean },
): Promise<number | undefined> {
  const firsts = entrants.map(({ model, hint }) => {
    const { tokens, warning } = forkSize(source, length, model)
    // A new folder changes the system prompt, so nothing is counted as cached.
    const price = Math.max(model.prices?.input ?? 0, model.prices?.cacheWrite ?? 0)
    const cost = ((tokens + textTokens(prompt + hint)) * price) / 1e6
    const priced = cost > 0 ? `~${formatMoney(cost)}` : "no price known, so no limit applies"
    const row = dotted(modelName(model), priced, hint && `"${excerpt(hint, 40)}"`)
    return { tokens, cost, row: warning ? `${row}\n   ⚠ ${warning}` : row }
  })
  const costs = firsts.map(({ cost }) => cost)
  const providers = [...new Set(entrants.map(({ model }) => model.providerID))]
  const text = [
    `"${excerpt(prompt, 160)}"\n`,
    ...firsts.map(({ row }, at) => `${at + 1}. ${row}`),
    `\nThis conversation (~${formatTokens(firsts[0]?.tokens ?? 0)} tokens) goes to: ${providers.join(", ")}.`,
    `The first requests cost ~${formatMoney(costs.reduce((sum, cost) => sum + cost))}, without their replies.`,
    "Each branch gets a worktree. Its shell commands can still reach outside it.",
  ].join("\n")

  let limit = typedLimit ?? Math.ceil(Math.max(USUAL_LIMIT.dollars, USUAL_LIMIT.requests * Math.max(...costs)))
  for (let trouble = ""; ;) {
    const limited = Number.isFinite(limit) ? `each branch stops at ${formatMoney(limit)}` : "with no spending limit"
    const choices = [
      { value: "start", title: "Start", detail: limited },
      { value: "limit", title: "Change the limit" },
      { value: "cancel", title: "Cancel" },
    ]
    const say = `${text}\nLimit: ${limited}.${apply ? "" : " Put --apply before the prompt to start."}`
    const unasked = { answer: apply ? "start" : "cancel", say }
    const answer = await ui.choose(`Race ${entrants.length} branches?`, choices, trouble + text, unasked)
    if (answer !== "limit") return answer === "start" ? limit : undefined
    const typed = await ui.ask("Dollars for each branch, or none", { placeholder: "1.50" })
    try {
      limit = typed ? parseLimit(typed) : limit
      trouble = ""
    } catch (error) {
      trouble = `⚠ ${messageOf(error)}\n\n`
    }
  }
}

/** Nothing is sent until every branch is ready and the race is in the journal. Says whether any branch got the prompt. */
async function start(app: App, { source, length, place }: StartingPoint, { prompt, entrants, limit }: Terms) {
  const { host, ui } = app
  const names = entrants.map(({ model }, at) =>
    entrants.filter((other) => other.model.id === model.id).length > 1 ? `${model.id}-${at + 1}` : model.id,
  )
  const prepared = await prepareWorktrees(app, source, names, place)
  const troubles: string[] = []
  const branches: string[] = []
  const ready: { session: string; name: string; text: string }[] = []
  for (const [at, worktree] of prepared.entries()) {
    const { model, hint } = entrants[at] as Entrant
    const { name } = worktree
    try {
      const plan = { length, kind: "explicit", name, model: refOf(model) } as const
      const session = await forkFor(app, source.id, plan, worktree)
      branches.push(session)
      await settleIn(app, source.id, session, worktree)
      if (setupFailed(worktree)) troubles.push(`${name} was not started, since its setup failed.`)
      else ready.push({ session, name, text: hint ? `${prompt}\n\n${hint}` : prompt })
    } catch (error) {
      troubles.push(messageOf(error))
    }
  }
  const data = { ...lineBase(source), branches, limit: Number.isFinite(limit) ? limit : undefined }
  if (branches.length > 0) await commit(app, { type: "race.started", data })
  const started: string[] = []
  await Promise.all(
    ready.map(({ session, name, text }) =>
      host.prompt(session, text).then(
        () => started.push(name),
        (error) => troubles.push(`${name} did not start (${messageOf(error)}).`),
      ),
    ),
  )
  const failed = prepared.find(setupFailed)
  if (failed) await showSetupFailure(app, failed)
  if (started.length > 0) ui.say(`Racing ${listSome(started.sort(), MOST)}. /compare follows them.`, "success", "⎇")
  if (await host.isBusy(source.id)) ui.say(`The reply in ${source.name} carries on, and is no part of the race.`)
  if (troubles.length > 0) ui.say(troubles.join(" "), "warning")
  return started.length > 0
}
