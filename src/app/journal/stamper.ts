import QuickLRU from "quick-lru"
import {
  branchTitle,
  hasUsersTitle,
  plainTitle,
  type SessionInfo,
  sessionName,
  standingOf,
  type Tree,
  taskQueue,
  titleWritten,
} from "../../core/index.ts"
import type { Host } from "../ports.ts"
import { type Stamp, stampFor } from "./stamp.ts"
import type { TreeCache } from "./tree-cache.ts"

/** Shows in OpenCode what the journal says of a session: its stamp and, for a branch, its title. */
export class Stamper {
  private readonly written = new QuickLRU<string, string>({ maxSize: 1000 })
  private readonly inTurn = taskQueue()

  constructor(
    private readonly host: Host,
    private readonly trees: TreeCache,
  ) {}

  /** For a stamp that was read from the host, and so need not be written again. */
  saw(stamp: Stamp): void {
    this.written.set(stamp.sessionID, JSON.stringify({ ...stamp, title: undefined }))
  }

  /** Writes the session's stamp if it has changed. The journal is the truth, so a failure here loses nothing. */
  async update(treeId: string, session: string): Promise<void> {
    if (this.written.get(session) !== JSON.stringify(stampFor(this.trees.tree(treeId), session)))
      await this.write(treeId, session)
  }

  /** Writes the stamp and a branch's title together. One at a time, since each write depends on the title before it. */
  write(treeId: string, session: string, isNewlyNamed = false): Promise<void> {
    this.written.set(session, JSON.stringify(stampFor(this.trees.tree(treeId), session)))
    const write = async () => {
      const tree = this.trees.tree(treeId)
      const info = tree.branches.has(session) ? await this.host.session(session) : undefined
      const title = info && (await titleFor(tree, info, (id) => this.host.session(id), isNewlyNamed))
      const stamp = { ...stampFor(tree, session), title: title ?? (info && titleWritten(info)) }
      await this.host.update(session, { stamp, title: title === info?.title ? undefined : title })
    }
    return this.inTurn(session, write).catch(() => void this.written.delete(session))
  }

  /** For each branch that differs between two trees. `named` goes first, as its children's titles depend on it. */
  async updateChanged(before: Tree, tree: Tree, named?: string): Promise<void> {
    const shown = (of: Tree, member: string) => {
      const parent = of.livingParentOf(member) ?? ""
      return JSON.stringify([stampFor(of, member), parent, of.branches.get(parent)?.name])
    }
    if (named) await this.write(tree.id, named, true)
    const changed = [...tree.branches.keys()].filter(
      (branch) => branch !== named && !tree.forgotten.has(branch) && shown(before, branch) !== shown(tree, branch),
    )
    await Promise.all(changed.map((branch) => this.write(tree.id, branch)))
  }

  /** Mends our titles among these sessions, as after a parent was renamed in OpenCode. */
  async retitle(treeId: string, sessions: readonly SessionInfo[]): Promise<void> {
    const infos = new Map(sessions.map((info) => [info.id, info]))
    const lookUp = (id: string) => infos.get(id) ?? this.host.session(id)
    const tree = this.trees.tree(treeId)
    // A write moves a session to the top of OpenCode's list, so one that we never titled waits until it changes.
    for (const info of sessions.filter(titleWritten)) {
      if (((await titleFor(tree, info, lookUp)) ?? info.title) !== info.title) await this.write(treeId, info.id)
    }
  }
}

type Lookup = (session: string) => SessionInfo | undefined | Promise<SessionInfo | undefined>

/** What a branch should be titled in OpenCode's list. Nothing if its title is the user's, unless they have just named it. */
async function titleFor(tree: Tree, info: SessionInfo, lookUp: Lookup, isNewlyNamed = false) {
  const branch = tree.branches.get(info.id)
  if (!branch || (!isNewlyNamed && hasUsersTitle(branch, info))) return undefined
  const parent = tree.livingParentOf(info.id)
  const parentInfo = parent === undefined ? undefined : await lookUp(parent)
  const parentName = parentInfo && sessionName(tree, parentInfo.id, parentInfo)
  return branchTitle(branch.name ?? plainTitle(info), standingOf(tree, info.id), parentName)
}
