import {
  type Branch,
  Cropped,
  dotted,
  excerpt,
  fileLine,
  formatDuration,
  formatMoney,
  isStep,
  lineCounts,
  modelName,
  plural,
  runState,
  type Session,
  type StepEntry,
  someRows,
  startsTurn,
  type Table,
  type Tree,
} from "../../core/index.ts"
import { activitiesOf } from "../activity.ts"
import { type App, loadSession } from "../app.ts"
import { messageOf, Refusal } from "../errors.ts"
import { lastLines } from "../worktrees/consent.ts"
import { wholeSpend } from "../worktrees/guard.ts"
import type { Inspection } from "../worktrees/port.ts"
import type { Report } from "./report.ts"

const MOST_FILES = 20

/** The newest rivals that were forked from this session, or else those that it is one of. */
export function comparedBranches(tree: Tree, session: string): Branch[] {
  const childrenOf = (parent: string) => tree.childrenOf(parent).filter((child) => !tree.forgotten.has(child.session))
  const own = tree.branches.get(session)
  const children = childrenOf(session)
  const siblings = own ? childrenOf(own.parent) : []
  const groups = [
    ...[...Map.groupBy(children, (child) => child.anchor).values()].reverse(),
    siblings.filter((other) => other.anchor === own?.anchor),
    children,
    siblings,
  ]
  const open = groups.map((group) => group.filter(({ status }) => status === "open"))
  return [...open, ...groups].find((group) => group.length > 1) ?? []
}

export type Comparison = Awaited<ReturnType<typeof read>>
export type Compared = Comparison["branches"][number]

async function read(app: App, session: string, { includeCropped = false } = {}) {
  const { host, journals } = app
  const tree = await journals.wholeTree(session)
  const all = comparedBranches(tree, session)
  const infos = (await Promise.all(all.map((branch) => host.session(branch.session)))).filter((info) => !!info)
  if (infos.length < 2)
    throw new Refusal("There are no two branches to compare here. Start some with /race or /branch.")
  const activities = await activitiesOf(host, infos)
  const sessions = await Promise.all(infos.map(({ id }) => loadSession(app, id)))
  const cropped = new Cropped(
    tree,
    new Map(includeCropped ? [] : sessions.map(({ id, transcript }) => [id, transcript])),
  )
  const branches = sessions.map(async (here) => {
    const { id, branch, own, name } = here
    const steps = own.filter(isStep)
    const activity = activities.get(id)
    const model = steps.at(-1)?.model ?? branch?.model ?? here.model
    const work = await workOf(app, session, here).catch((error): Work => ({ fault: messageOf(error) }))
    return {
      session: id,
      name,
      model: model && modelName(model),
      status: branch?.status ?? "open",
      state: runState(own, activity),
      isActive: activity !== undefined,
      ms: workingTime(here, activity !== undefined),
      cost: await wholeSpend(host, here),
      limit: branch?.limit,
      reachedLimit: branch?.reachedLimit ?? false,
      steps: steps.length,
      answer: cropped.without(answerOf(steps.filter((step) => !cropped.hasMessage(step)))),
      worktree: branch?.worktree,
      ...cropped.without(work),
    }
  })
  return { branches: await Promise.all(branches) }
}

const answerOf = (steps: readonly StepEntry[]): string =>
  steps.at(-1)?.error ?? steps.findLast((step) => step.text.trim())?.text.trim() ?? ""

type Work = Partial<Inspection> & { readonly fault?: string }

async function workOf({ journals }: App, via: string, { id, tree, branch }: Session): Promise<Work> {
  if (branch?.worktree) return journals.worktrees(via).inspect(branch.worktree.id)
  const [changes] = (await (await journals.files(via))?.changes(tree.id, [{ lineage: tree.pathTo(id) }])) ?? []
  return { files: changes?.files }
}

/** From each prompt to the end of its last step, so that the user's pauses do not count. */
function workingTime({ own }: Session, isActive: boolean): number {
  let total = 0
  let since: number | undefined
  for (const entry of own) {
    if (startsTurn(entry)) since = entry.created
    if (!isStep(entry) || entry.completed === undefined) continue
    total += entry.completed - (since ?? entry.created)
    since = entry.completed
  }
  return total + (isActive && since !== undefined ? Date.now() - since : 0)
}

function checkLines({ check, worktree }: Compared): string[] {
  if (!check) return [worktree ? "not run" : "no worktree"]
  const verdict = dotted(check.stale ? `stale: ${check.result}` : check.result, formatDuration(check.ms))
  const lines = check.result === "passed" ? [] : lastLines(check, 200).split("\n")
  // The very last line is often the end of a stack trace.
  const telling = lines.findLast((line) => /\bfail|error/i.test(line)) ?? lines.at(-1)
  return telling ? [verdict, excerpt(telling.trim(), 100)] : [verdict]
}

function fileLines({ files, fault }: Compared): string[] {
  if (!files) return [fault ?? "none saved"]
  if (files.length === 0) return ["no changes"]

  return [`${plural(files.length, "file")} ${lineCounts(files)}`, ...someRows(files.map(fileLine), MOST_FILES)]
}

const statusOf = ({ status, state, reachedLimit }: Compared) =>
  dotted(status !== "open" && status, reachedLimit && state === "stopped" ? "at its limit" : (state ?? "not started"))

const ROWS: Record<string, (branch: Compared) => readonly string[]> = {
  Model: ({ model }) => [model ?? ""],
  Status: (branch) => [statusOf(branch)],
  Time: ({ ms }) => [formatDuration(ms)],
  Cost: ({ cost, limit }) => [formatMoney(cost) + (limit === undefined ? "" : ` of ${formatMoney(limit)}`)],
  Steps: ({ steps }) => [String(steps)],
  Check: checkLines,
  Files: fileLines,
  Answer: ({ answer }) => [excerpt(answer, 600)],
}

export function comparisonTable({ branches }: Comparison): Table {
  const spent = formatMoney(branches.reduce((sum, { cost }) => sum + cost, 0))
  const running = branches.filter(({ isActive }) => isActive).length
  return {
    title: dotted(`Compare ${branches.length} branches`, running > 0 && `${running} running`, `${spent} spent`),
    columns: branches.map(({ name }) => name),
    rows: Object.entries(ROWS).map(([label, cell]) => ({ label, cells: branches.map(cell) })),
  }
}

export const report: Report<Comparison> = {
  read,
  // One below the other, since a client may set its text in any font and width.
  toText(comparison) {
    const { title, columns, rows } = comparisonTable(comparison)
    const blocks = columns.flatMap((name, at) => [
      `⎇ ${name}`,
      ...rows.map(({ label, cells }) => `  ${label}: ${cells[at]?.join("\n    ")}`),
    ])
    return { title, rows: blocks }
  },
}
