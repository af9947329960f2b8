import QuickLRU from "quick-lru"
import {
  type Entry,
  FORK_SUFFIX,
  forkPoint,
  forkTime,
  plainTitle,
  type SessionInfo,
  sharedLength,
} from "../../core/index.ts"
import type { Host } from "../ports.ts"
import { rebuildStatus, recordOf, type Stamp, stampOn } from "./stamp.ts"
import type { Stamper } from "./stamper.ts"

import { lineFor, type TreeCache } from "./tree-cache.ts"

/** Finds the tree that a session is in, and adopts forks that OpenCode made. */
export class ForkDiscovery {
  private readonly homes = new QuickLRU<string, Promise<string>>({ maxSize: 1000 })

  private readonly claims = new Map<string, Promise<void>>()
  /** Trees that are known to have had a journal, and whether it has been found missing since. */
  private readonly journalled = new QuickLRU<string, "kept" | "lost">({ maxSize: 1000 })

  constructor(
    private readonly host: Host,
    private readonly trees: TreeCache,
    private readonly stamper: Stamper,
    private readonly onLoss: (session: string) => void,
  ) {}

  async treeOf(session: string): Promise<string> {
    const id = await this.home(session)
    const tree = this.trees.tree(id)
    const known = this.journalled.get(id)
    if (known === "lost" || (known === "kept" && this.trees.isMissing(id))) await this.rebuild(id, session)
    else if (tree.stored.length > 0) this.journalled.set(id, "kept")
    if (this.trees.tree(id).includes(session)) return id
    // The journal was replaced under us.
    this.homes.clear()
    return this.home(session)
  }

  /** At once and not when the tree is next shown, since a compaction would take the copies of the records. */
  private async rebuild(treeId: string, session: string): Promise<void> {
    this.journalled.delete(treeId)
    this.onLoss(session)
    await this.gather(treeId, await this.host.sessions())
    await this.stamper.update(treeId, session)
  }

  /** For a fork that we made, whose line is about to be written. */
  async place(session: string, tree: string): Promise<void> {
    await this.claims.get(session)
    await this.homes.get(session)?.catch(() => undefined)
    this.homes.set(session, Promise.resolve(tree))
  }

  /** Takes a new fork's copied stamp over at once, so that a fork of the fork names the right parent. */
  claim(session: string): Promise<void> {
    const claim = async () => {
      const info = await this.host.session(session)
      const stamp = info && !info.parentID ? stampOn(info) : undefined
      if (!stamp || stamp.sessionID === session || this.homes.has(session)) return
      const parentSessionID = info?.forkOf ?? stamp.sessionID
      const forkedAt = this.forkedAt(info?.created ?? 0, stamp.treeId)
      const own: Stamp = {
        treeId: stamp.treeId,
        sessionID: session,
        parentSessionID,
        origin: originOf(stamp),
        forkedAt,
      }
      await this.host.update(session, { stamp: own })
    }
    const done = claim().catch(() => undefined)
    this.claims.set(session, done)
    return done.finally(() => this.claims.delete(session))
  }

  /** Adopts every fork in the tree that the journal does not know yet. */
  async gather(treeId: string, among: readonly SessionInfo[]): Promise<void> {
    const sessions = among.toSorted((a, b) => a.created - b.created)
    const members = new Set(this.trees.tree(treeId).sessions)
    const titles = new Set(sessions.filter(({ id }) => members.has(id)).map(baseTitle))
    for (const session of sessions) {
      if (members.has(session.id)) continue
      const stamp = stampOn(session)
      const isLinked = stamp?.treeId === treeId || members.has(session.forkOf ?? "")
      const looksLinked = !stamp && !session.forkOf && FORK_SUFFIX.test(session.title) && titles.has(baseTitle(session))
      if (!isLinked && !looksLinked) continue
      await this.host.forkCopied?.(session)
      if ((await this.treeOf(session.id)) === treeId) members.add(session.id)
    }
  }

  /**
   * Whether any session but `deleted` may need the tree's journal. All projects share the global folder, and on V2 all
   * hear of a deletion, so this project's sessions alone cannot tell.
   */
  async isInUse(treeId: string, deleted: string): Promise<boolean> {
    const sessions = (await this.host.allSessions()).filter(({ id, parentID }) => id !== deleted && !parentID)
    await this.gather(treeId, sessions)
    const members = new Set(this.trees.tree(treeId).sessions)
    return sessions.some((session) => members.has(session.id) || stampOn(session)?.treeId === treeId)
  }

  /** The tree of a session that the host no longer has. */
  async formerTreeOf(session: string, stamp: Stamp | undefined): Promise<string> {
    const known = await this.homes.get(session)?.catch(() => undefined)
    return known ?? stamp?.treeId ?? this.trees.store.findBranch(session) ?? session
  }

  private home(session: string, visited: readonly string[] = []): Promise<string> {
    let home = this.homes.get(session)
    if (!home) {
      home = this.find(session, visited)
      home.catch(() => this.homes.delete(session))
      this.homes.set(session, home)
    }
    return home
  }

  private async find(id: string, visited: readonly string[]): Promise<string> {
    await this.claims.get(id)
    const session = await this.host.session(id)
    if (!session) return this.trees.store.findBranch(id) ?? id
    if (session.parentID) return id
    const stamp = stampOn(session)
    const own = stamp?.sessionID === id ? stamp : undefined
    if (own) {
      this.stamper.saw(own)
      const tree = this.trees.tree(own.treeId)
      if (tree.branches.has(id)) return tree.id
      if (own.journalled && this.trees.isMissing(tree.id)) this.journalled.set(tree.id, "lost")
      if (!own.parentSessionID) return id
    }

    const parent = own?.parentSessionID ?? session.forkOf ?? stamp?.sessionID ?? (await this.guessParent(session))
    // With no stamp at all it may still be a branch whose metadata another plugin replaced.
    if (!parent || visited.includes(parent)) return this.trees.store.findBranch(id, session.created) ?? id
    const parentHome = await this.home(parent, [...visited, id])
    const treeId = stamp?.treeId ?? parentHome
    const { branches } = this.trees.tree(treeId)
    // A parent that was deleted before it was adopted has left no edits to inherit, but its own origin has.
    const isLost = parent !== treeId && !branches.has(parent) && !(await this.host.session(parent))
    const origin = own ? own.origin : stamp && originOf(stamp)
    if (!branches.has(id)) await this.adopt(session, (isLost && origin) || parent, treeId, own)
    await this.stamper.update(treeId, id)
    return treeId
  }

  private async adopt(session: SessionInfo, parent: string, treeId: string, stamp: Stamp | undefined): Promise<void> {
    const forkedAt = stamp?.forkedAt ?? this.forkedAt(session.created, treeId)
    const isClockBack = forkedAt > session.created
    const journal = this.trees.tree(treeId).journalOf(parent)
    const needsParent = isClockBack || journal.edits.some(({ edit }) => edit.kind === "note")
    const original = needsParent ? await this.host.transcript(parent).catch(() => []) : []
    // Copies keep their times, so what is older than the session itself was copied, and so is what the parent has.
    const shared = new Set(original.map((entry) => entry.key))
    const entries = await this.host.transcript(session.id)
    const wasCopied = ({ created, key }: Entry) => created <= session.created || shared.has(key)
    const copied = entries.slice(0, entries.findLastIndex(wasCopied) + 1)
    const { tip, ...point } = forkPoint(original, copied, journal)
    const data = {
      sessionID: session.id,
      parentSessionID: parent,
      forkedAt,
      name: stamp?.name,
      edits: [],
    }
    const opened = lineFor(
      { type: "branch.opened", data: { ...data, kind: "native", tip: stamp?.anchor ?? tip, ...point } },
      "server",
      this.trees.tree(treeId).stored,
    )
    const record = stamp && recordOf(stamp)
    const target = record ? await this.host.transcript(record.sessionID).catch(() => []) : []
    for (const line of [opened, ...(stamp ? rebuildStatus(stamp, opened, target) : [])]) this.trees.derive(line, treeId)
  }

  /** Lines that lie in the future were written before the clock was set back, and so before this fork. */
  private forkedAt(created: number, treeId: string): number {
    const order = forkTime(created, this.trees.tree(treeId).stored)
    return order > Date.now() ? order : created
  }

  /** For a V1 fork of a session that we never stamped: the older namesake that shares the most with it. */
  private async guessParent(session: SessionInfo): Promise<string | undefined> {
    if (!FORK_SUFFIX.test(session.title)) return undefined
    const namesakes = (await this.host.sessions())
      .filter((other) => other.created < session.created && baseTitle(other) === baseTitle(session))
      .sort((a, b) => a.created - b.created)
    const entries = await this.host.transcript(session.id)
    let best = { id: undefined as string | undefined, shared: 0 }
    for (const { id } of namesakes) {
      const shared = sharedLength(entries, await this.host.transcript(id))
      if (shared > best.shared) best = { id, shared }
    }
    return best.id
  }
}

const baseTitle = (session: SessionInfo): string => plainTitle(session).replace(FORK_SUFFIX, "")

const originOf = (copied: Stamp): string => copied.origin ?? copied.sessionID
