import { dotted, type Patch, paragraphs } from "../../core/index.ts"
import { type App, loadSession } from "../app.ts"
import { Cancelled, Refusal } from "../errors.ts"
import { placeIn } from "../files/places.ts"
import { FILES_OFF } from "../files/wording.ts"
import type { TableKey } from "../ports.ts"
import { type Compared, comparedBranches, comparisonTable, report } from "../reports/compare.ts"
import { runReport } from "../reports/report.ts"
import { lastLines, mayRun, runIn } from "../worktrees/consent.ts"
import { mendWorktrees, visit } from "../worktrees/opening.ts"
import { jump } from "./jump.ts"
import { merge } from "./merge.ts"
import { stopAll } from "./replies.ts"

const CHECK = /(^|\s)(--|[—–])check(?=\s|$)/i

/** The screen stores nothing, and shows cropped text as the tree does. */
const ON_SCREEN = { includeCropped: true }

const KEYS = [
  { key: "return", value: "go", title: "go" },
  { key: "d", value: "diff", title: "diff" },
  { key: "v", value: "versus", title: "diff of two" },
  { key: "i", value: "read", title: "read" },
  { key: "c", value: "check", title: "check" },
  { key: "s", value: "stop", title: "stop all" },
  { key: "w", value: "win", title: "winner" },
] as const satisfies readonly TableKey<string>[]

export async function compare(app: App, session: string, args: string): Promise<void> {
  await mendWorktrees(app, session)
  const { ui } = app
  if (CHECK.test(args)) await check(app, session)
  const rest = args.replace(CHECK, " ")
  if (!ui.table || rest.trim()) return runReport(report, app, session, rest, "compare")

  let comparison = await ui.during("comparing the branches", () => report.read(app, session, ON_SCREEN))
  let column = Math.max(
    0,
    comparison.branches.findIndex((branch) => branch.session === session),
  )
  let note = ""
  const shown = () => ({ ...comparisonTable(comparison), isLive: comparison.branches.some(({ isActive }) => isActive) })
  async function refresh() {
    comparison = await report.read(app, session, ON_SCREEN)
    return shown()
  }
  for (;;) {
    const picked = await ui.table({ first: shown(), refresh, keys: KEYS, column, note })
    const { branches } = comparison
    const branch = picked && branches[picked.column]
    if (!picked || !branch) return
    column = picked.column
    note = ""
    if (picked.value === "go") return goTo(app, session, branch)
    if (picked.value === "win") return chooseWinner(app, session, branch, branches)
    try {
      if (picked.value === "diff") await showDiff(app, session, branch)
      else if (picked.value === "versus") await showVersus(app, session, branch, branches)
      else if (picked.value === "read") await ui.show(branch.name, details(branch))
      else if (picked.value === "check") await check(app, session)
      else if (
        (await stopAll(
          app,
          branches.map(({ session }) => session),
        )) === 0
      )
        note = "None of these branches is running."
    } catch (error) {
      if (error instanceof Refusal) note = error.message
      else if (!(error instanceof Cancelled)) throw error
    }
    await refresh()
  }
}

/** A branch in a worktree has its files with it, so there is nothing to ask. */
const goTo = (app: App, via: string, { session, worktree }: Compared): Promise<void> =>
  worktree ? visit(app, via, session) : jump(app, via, { session })

async function chooseWinner(app: App, session: string, winner: Compared, all: readonly Compared[]): Promise<void> {
  const { branches } = await app.journals.tree(session)
  const { anchor } = branches.get(winner.session) ?? {}
  const isRival = (other: Compared) =>
    other !== winner && other.status === "open" && branches.get(other.session)?.anchor === anchor
  await merge(app, winner.session, all.some(isRival) ? "--tournament" : "")
}

async function check(app: App, session: string): Promise<void> {
  const worktrees = app.journals.worktrees(session)
  if (!(await worktrees.command("check")))
    throw new Refusal('There is no command to check with. Set the option worktree.check, as in "npm test".')
  const wanted = comparedBranches(await app.journals.tree(session), session).map(({ worktree }) => worktree?.id)
  const ids = (await worktrees.list())
    .filter(({ id, state }) => state === "ready" && wanted.includes(id))
    .map(({ id }) => id)
  if (ids.length === 0) throw new Refusal("A check runs in a worktree, and none of these branches is in one.")
  if (await mayRun(app, worktrees, "check")) await runIn(app, worktrees, "check", ids)
}

const details = ({ answer, check, worktree }: Compared): string =>
  paragraphs(
    worktree?.path,
    answer || "It has not answered yet.",
    check && `${dotted(`worktree.check ${check.result}`, check.stale && "stale")}\n${lastLines(check, 200)}`,
  )

async function showPatches({ ui }: App, title: string, patches: readonly Patch[]): Promise<void> {
  if (patches.length === 0) throw new Refusal(`${title}: no file differs.`)
  await ui.diff?.(title, patches)
}

async function showDiff(app: App, via: string, { session, name, worktree }: Compared): Promise<void> {
  const { journals } = app
  const [tree, files] = await Promise.all([journals.tree(via), journals.files(via)])
  if (!files) throw new Refusal(FILES_OFF)
  const patches = worktree
    ? journals.worktrees(via).patches(worktree.id)
    : files.patches(tree.id, { lineage: tree.pathTo(session) })
  await showPatches(app, `The changes of ${name}`, await patches)
}

async function showVersus(app: App, via: string, one: Compared, all: readonly Compared[]): Promise<void> {
  const choices = all.filter((other) => other !== one).map((value) => ({ value, title: value.name }))
  const other =
    choices.length > 1 ? await app.ui.choose(`From ${one.name} to which branch?`, choices) : choices[0]?.value
  if (!other) return
  const [from, to] = await Promise.all([loadSession(app, one.session), loadSession(app, other.session)])
  const patches = await app.journals
    .worktrees(via)
    .between(from.tree.id, placeIn(from, from.transcript), placeIn(to, to.transcript))
  await showPatches(app, `From ${one.name} to ${other.name}`, patches)
}
