import QuickLRU from "quick-lru"
import { compactionsBefore, hiddenKeys, type Past, picked } from "../core/compaction.ts"
import { Context } from "../core/context.ts"
import { type Entry, windowOf } from "../core/entry.ts"
import { entryKey, type Key, momentOf } from "../core/key.ts"
import type { Ledger, SessionEdit } from "../core/ledger.ts"
import type { Action } from "../core/line.ts"
import type { SessionInfo } from "../core/session.ts"
import { countTags, firstTag, withTags } from "../core/tags.ts"
import type { Tree } from "../core/tree.ts"
import { type ArchiveStore, entriesOf, itemsOf } from "./archive.ts"
import { lineFor } from "./journal/journals.ts"
import type { LocalKeeper } from "./journal/local-keeper.ts"
import { stampOn } from "./journal/stamp.ts"
import type { Host } from "./ports.ts"

/** A session's messages with the ids that its model was shown. What the host has forgotten comes from the archive. */
export class History {
  /** By session and compaction. */
  private readonly pasts = new QuickLRU<string, Past>({ maxSize: 16 })

  constructor(
    private readonly host: Host,
    private readonly keeper: LocalKeeper,
    private readonly archive: ArchiveStore,
  ) {}

  /** As much as the host gives. */
  async tagged(session: string, stored: readonly Entry[]): Promise<{ entries: Entry[]; ledger: Ledger }> {
    const ledger = (await this.keeper.tree(session)).ledger(session)
    const window = windowOf(stored)
    const compacted = countTags(stored) - countTags(window)
    return { entries: withTags(stored, firstTag(window, ledger.lines) - compacted), ledger }
  }

  /** All that can be recalled. */
  async whole(session: string): Promise<{ entries: Entry[]; ledger: Ledger }> {
    const { entries, ledger } = await this.tagged(session, await this.host.transcript(session))
    if (!this.host.forgetfulStore) return { entries, ledger }
    const keys = compactionsBefore(entries, ledger.lines).flatMap(({ data }) => data.archived)
    return { entries: [...(await this.archived(session, keys)), ...entries], ledger }
  }

  /** What was set aside for this window. It is read once, since every request needs it. */
  async past(session: string, window: readonly Entry[], ledger: Ledger): Promise<Past | undefined> {
    const line = compactionsBefore(window, ledger.lines).at(-1)
    if (!line) return undefined
    const name = `${session} ${line.id}`
    const known = this.pasts.get(name)
    if (known) return known
    const { kept } = line.data
    const entries = this.host.forgetfulStore
      ? await this.archived(session, kept)
      : picked((await this.whole(session)).entries, new Set(kept))
    const past = { ...line.data, entries }
    this.pasts.set(name, past)
    return past
  }

  /** Makes an automatic edit, but only once `recall` is sure to find what it hides. `context` must have its ids. */
  async hide(action: Action, context: Context): Promise<Ledger> {
    const { sessionID: session, edits } = action.data
    if (this.host.forgetfulStore) {
      const line = lineFor(action, "server")
      const made = edits.map((edit): SessionEdit => ({ id: "", edit, line, active: true, switches: [] }))
      await this.save(session, context, hiddenKeys(new Context(context.window, made)))
    }
    return (await this.keeper.commit(action, "server")).tree.ledger(session)
  }

  /** Gives the keys that are in the archive afterwards, in the window's order. What the user purged never is. */
  async save(session: string, { window, edits }: Context, keys: readonly Key[]): Promise<Key[]> {
    const wanted = new Set(keys)
    for (const { edit, line } of edits) {
      if (edit.kind === "stub" && line.type === "crop.applied" && line.data.hard === "purged") wanted.delete(edit.key)
    }
    const items = itemsOf(window, wanted)
    if (!this.host.forgetfulStore || items.length === 0) return []
    this.archive.save((await this.keeper.tree(session)).id, await this.host.forgetfulStore(), session, items)
    return items.map(({ key }) => key)
  }

  /** It asks the host who is left, so it also finds sessions that were deleted while we were not running. */
  async sweep(): Promise<void> {
    const trees = this.host.forgetfulStore ? this.archive.trees(await this.host.forgetfulStore()) : []
    if (trees.length === 0) return
    // Listed first, so that nothing is judged that a session newer than the host's list has saved.
    const listed = trees.map((id) => ({ id, items: this.archive.list(id) }))
    const sessions = await this.host.allSessions()
    for (const { id, items } of listed) {
      const tree = this.keeper.treeNamed(id)
      const members = sessions.filter((session) => session.id === id || tree.branches.has(session.id))
      // A fork that was never opened is not in the journal yet, and may hold anything.
      if (sessions.some((session) => !members.includes(session) && isForkIn(tree, session))) continue
      const living = members.map((member) => member.id)
      const unheld = items.filter((item) => !living.some((member) => holds(tree, member, item)))
      this.archive.remove(id, living.length > 0 ? unheld.map(({ key }) => key) : undefined)
    }
  }

  private async archived(session: string, keys: readonly Key[]): Promise<Entry[]> {
    return keys.length === 0 ? [] : entriesOf(this.archive.read((await this.keeper.tree(session)).id, keys))
  }
}

const isForkIn = (tree: Tree, session: SessionInfo): boolean =>
  !session.parentID &&
  (stampOn(session)?.treeId === tree.id || session.forkOf === tree.id || tree.branches.has(session.forkOf ?? ""))

/** Two sessions share a message if every fork on the way from one to the other copied it. */
function holds(tree: Tree, member: string, { key, session }: { key: Key; session: string }): boolean {
  const [one, other] = [tree.pathTo(member), tree.pathTo(session)]
  const forks = [...one.filter((id) => !other.includes(id)), ...other.filter((id) => !one.includes(id))]
  return forks.every((fork) => {
    const link = tree.branches.get(fork)?.opened.data
    return !link || momentOf(entryKey(key)) <= momentOf(link.reach ?? link.tip)
  })
}
