import { type Branch, callsOf, formatMoney, type Session, spendOf } from "../../core/index.ts"
import { lineBase, loadSession } from "../app.ts"
import type { LocalJournalService } from "../journal/local-service.ts"
import type { Host } from "../ports.ts"
import type { Enclosure } from "./port.ts"

/** What keeps a branch within its worktree and its spending limit. It runs in the server, so it needs no TUI. */
export class Fence {
  constructor(
    private readonly host: Host,
    private readonly journals: LocalJournalService,
    private readonly enclosure: Enclosure | undefined,
  ) {}

  /** What to tell the model in place of writing these files, if they may not be written. */
  async objection(session: string, paths: readonly string[]): Promise<string | undefined> {
    if (paths.length === 0) return undefined
    if (this.enclosure) {
      const moved = paths.flatMap((path) => {
        const right = this.enclosure?.rightPath(path)
        return right ? `${path} is in another checkout of this project. Use ${right} instead.` : []
      })
      if (moved.length === 0) return undefined
      return `Nothing was written, because you are working in a worktree of your own. ${moved.join(" ")}`
    }
    const branch = await this.branchOf(session).catch(() => undefined)
    if (!branch?.worktree) return undefined
    return "Nothing was written. This branch's worktree is closed, and the folder that you are in belongs to another branch. Change no files. Ask the user to run /ctree worktree open."
  }

  /** Call it before each request of a turn. It stops a racing branch that has spent its limit, once. */
  async holdToLimit(session: string): Promise<void> {
    const branch = this.enclosure && (await this.branchOf(session))
    if (branch?.limit === undefined || branch.reachedLimit) return
    const here = await loadSession({ host: this.host, journals: this.journals }, branch.session)
    const spent = await wholeSpend(this.host, here)
    if (spent < branch.limit) return
    await this.journals.commit({ type: "race.limited", data: lineBase(here) }, "server")
    const text = `${here.name} was stopped at ${formatMoney(spent)}, past its limit of ${formatMoney(branch.limit)}. Another prompt there goes on with no limit.`
    this.journals.tellOnce(here.id, text)
    await this.host.stop(here.id)
  }

  /** A subagent goes by the branch that started it. */
  private async branchOf(session: string): Promise<Branch | undefined> {
    const parent = (await this.host.session(session))?.parentID
    return parent ? this.branchOf(parent) : (await this.journals.treeOrLastKnown(session)).branches.get(session)
  }
}

/** Dollars since the fork, with what its subagents have spent. */
export async function wholeSpend(host: Host, here: Session): Promise<number> {
  const children = new Set(callsOf(here.own).flatMap(({ child }) => child ?? []))
  const spends = await Promise.all([...children].map((id) => host.transcript(id).then(spendOf, () => 0)))
  return spends.reduce((sum, spend) => sum + spend, here.spend)
}
