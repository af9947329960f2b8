import QuickLRU from "quick-lru"
import { callsOf, entriesAfter, formatMoney, type Session, spendOf, startsTurn, type Tree } from "../../core/index.ts"
import { lineBase, loadSession } from "../app.ts"
import type { LocalJournalService } from "../journal/local-service.ts"
import type { Host, PlannedCall } from "../ports.ts"
import type { WorktreeBounds } from "./port.ts"

/** What keeps a branch within its worktree and its spending limit. It runs in the server, so it needs no TUI. */
export class BranchGuard {
  private readonly parents = new QuickLRU<string, string | undefined>({ maxSize: 200 })

  constructor(
    private readonly host: Host,
    private readonly journals: LocalJournalService,
    private readonly bounds: WorktreeBounds | undefined,
  ) {}

  /** What to tell the model in place of running a call, if it may not run. */
  async objection(session: string, { effect, paths }: PlannedCall): Promise<string | undefined> {
    if (effect !== "write" && effect !== "run") return undefined
    if (this.bounds) {
      const moved = (effect === "write" ? paths : []).flatMap((path) => {
        const right = this.bounds?.rightPath(path)
        return right ? `${path} is in another checkout of this project. Use ${right} instead.` : []
      })
      if (moved.length === 0) return undefined
      return `Nothing was written, because you are working in a worktree of your own. ${moved.join(" ")}`
    }
    const owner = await this.ownerOf(session).catch(() => undefined)
    if (!owner?.tree.worktreeOf(owner.id)) return undefined
    return "Nothing was done. This branch's worktree is closed, and the folder that you are in belongs to another branch. Ask the user to run /ctree worktree open."
  }

  /** Call it before each request of a turn. A racing branch that has spent its limit is stopped until the user's next prompt. */
  async holdToLimit(session: string): Promise<void> {
    const owner = this.bounds && (await this.ownerOf(session))
    const branch = owner?.tree.branches.get(owner.id)
    if (branch?.limit === undefined) return
    const here = await loadSession({ host: this.host, journals: this.journals }, branch.session)
    const reached = here.journal.lines.findLast(
      ({ type, data }) => type === "race.limited" && data.sessionID === here.id,
    )
    if (reached) {
      if (here.isCutAfter(reached.data.tip) || entriesAfter(here.transcript, reached.data.tip).some(startsTurn)) return
    } else {
      const spent = await wholeSpend(this.host, here)
      if (spent < branch.limit) return
      await this.journals.commit({ type: "race.limited", data: lineBase(here) }, "server")
      const text = `${here.name} was stopped at ${formatMoney(spent)}, past its limit of ${formatMoney(branch.limit)}. Another prompt there goes on with no limit.`
      this.journals.tellOnce(here.id, text)
    }
    // Each of its other subagents is stopped at its own next request.
    await Promise.all([...new Set([here.id, session])].map((id) => this.host.stop(id)))
  }

  /** A subagent goes by the branch that started it. */
  private async ownerOf(id: string): Promise<{ id: string; tree: Tree }> {
    if (!this.parents.has(id)) this.parents.set(id, (await this.host.session(id))?.parentID)
    const parent = this.parents.get(id)
    return parent ? this.ownerOf(parent) : { id, tree: await this.journals.treeOrLastKnown(id) }
  }
}

/** Dollars since the fork, with what its subagents have spent. */
export async function wholeSpend(host: Host, here: Session): Promise<number> {
  const children = new Set(callsOf(here.own).flatMap(({ child }) => child ?? []))
  const spends = await Promise.all([...children].map((id) => host.transcript(id).then(spendOf, () => 0)))
  return spends.reduce((sum, spend) => sum + spend, here.spend)
}
