import { excerpt } from "../../core/index.ts"
import type { App } from "../app.ts"
import { BadArguments, noArguments, parseFlags, SWITCH } from "../commands/arguments.ts"
import { Refusal } from "../errors.ts"
import { type Listed, listWorktrees, worktreeRows } from "../worktrees/listing.ts"
import { reopen } from "../worktrees/opening.ts"
import { askToRemove } from "../worktrees/removal.ts"

export async function worktreeCommand(app: App, session: string, args: string): Promise<void> {
  const { ui, journals } = app
  const { values, positionals } = parseFlags(args, { apply: SWITCH })
  const [typed = "list", ...names] = positionals
  const verb = typed.toLowerCase()
  if (verb === "approve") {
    const [code, ...extra] = names
    noArguments(extra)
    if (!code) throw new BadArguments("Give the code that was shown with the command.")
    return ui.say(`Approved: ${await journals.worktrees(session).approve(code.toLowerCase())}`, "success")
  }
  const listed = await listWorktrees(app, session)
  if (verb === "list") {
    noArguments(names)
    return ui.show("Worktrees", worktreeRows(listed).join("\n") || "None. Make one with /branch NAME --worktree.")
  }
  if (verb !== "open" && verb !== "remove") throw new BadArguments(`Unexpected "${excerpt(typed, 40)}".`)
  const inherited = (await journals.tree(session)).worktreeOf(session)
  const own = listed.filter((worktree) => (inherited ? worktree.id === inherited : worktree.session === session))
  const meant = names.length > 0 ? [...new Set(names.map((name) => named(listed, name)))] : own
  if (meant.length === 0)
    throw new BadArguments("This session has no worktree. Name one, or make one with /branch NAME --worktree.")
  if (verb === "remove") {
    const there = meant.filter(({ state }) => state !== "removed")
    return there.length > 0 ? askToRemove(app, session, there, values.apply) : ui.say("That is already removed.")
  }
  for (const worktree of meant) {
    const resident = worktree.session ?? (worktree.id === inherited ? session : undefined)
    if (!resident) throw new Refusal(`That worktree has no session. Its files are in ${worktree.path}.`)
    ui.say(await reopen(app, session, { ...worktree, session: resident }), "success")
  }
}

function named(listed: readonly Listed[], typed: string): Listed {
  const wanted = typed.toLowerCase()
  // Branches of one tree that share a name are numbered, and the bare name could mean any of them.
  const isMeant = ({ id, name }: Listed) =>
    [id, name, name.replace(/ #\d+$/, "")].some((one) => one.toLowerCase() === wanted)
  const [only, ...more] = listed.filter(isMeant)
  if (only && more.length === 0) return only
  const problem = only ? "Several worktrees are" : "No worktree is"
  throw new Refusal(`${problem} called "${excerpt(typed, 40)}". Give an id from /ctree worktree.`)
}
