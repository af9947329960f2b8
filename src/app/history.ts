import QuickLRU from "quick-lru"
import {
  type Action,
  compactionsBefore,
  countTags,
  type Entry,
  entryKey,
  firstTag,
  hiddenKeys,
  isPurge,
  type Key,
  type ModelRef,
  type Options,
  orderOf,
  type Past,
  Projection,
  pastIn,
  Session,
  type SessionEdit,
  type SessionInfo,
  type SessionJournal,
  type Tree,
  windowOf,
  withTags,
} from "../core/index.ts"
import { type ArchiveStore, entriesOf, itemsOf } from "./archive.ts"
import type { LocalJournalService } from "./journal/local-service.ts"
import { stampOn } from "./journal/stamp.ts"
import { lineFor } from "./journal/tree-cache.ts"
import type { Host } from "./ports.ts"

/** A session's messages with the ids that its model was shown. What the host has forgotten comes from the archive. */
export class History {
  /** By session and compaction. */
  private readonly pasts = new QuickLRU<string, Past>({ maxSize: 16 })

  constructor(
    private readonly host: Host,
    private readonly journals: LocalJournalService,
    private readonly archive: ArchiveStore,
    private readonly options: Options,
  ) {}

  /** The session of these stored messages, which get their ids. */
  async session(id: string, stored: readonly Entry[], model?: ModelRef): Promise<Session> {
    const { host, options } = this
    const tree = await this.journals.tree(id)
    const transcript = withIds(stored, tree.journalOf(id))
    const past = await this.past(id, windowOf(stored), tree.journalOf(id))
    const source = { id, tree, transcript, models: await host.models(), options, directory: host.directory }
    return new Session(source, { reading: { model, past } })
  }

  /** All that can be recalled. */
  async whole(id: string): Promise<{ entries: readonly Entry[]; journal: SessionJournal }> {
    const { transcript, journal } = await this.session(id, await this.host.transcript(id))
    const lines = this.host.archiveOwner ? compactionsBefore(transcript, journal.lines) : []
    const archived = await this.archived(
      id,
      lines.flatMap(({ data }) => data.archived),
    )
    return { entries: [...archived, ...transcript], journal }
  }

  /** What was set aside for this window. It is read once, since every request needs it. */
  async past(session: string, window: readonly Entry[], journal: SessionJournal): Promise<Past | undefined> {
    const line = compactionsBefore(window, journal.lines).at(-1)
    if (!line) return undefined
    const name = `${session} ${line.id}`
    const known = this.pasts.get(name)
    if (known) return known
    const entries = this.host.archiveOwner
      ? await this.archived(session, line.data.kept)
      : withIds(await this.host.transcript(session), journal)
    const past = pastIn(entries, window, journal.lines)
    if (past) this.pasts.set(name, past)
    return past
  }

  /** Makes an automatic edit, but only once `recall` is sure to find what it hides. The window must have its ids. */
  async hide(action: Action, projection: Projection): Promise<Tree> {
    const { sessionID: session, edits } = action.data
    if (this.host.archiveOwner) {
      const line = lineFor(action, "server")
      const made = edits.map((edit): SessionEdit => ({ id: "", edit, line, active: true, switches: [] }))
      await this.save(session, projection, hiddenKeys(new Projection(projection.window, made)))
    }
    return (await this.journals.commit(action, "server")).tree
  }

  /** Gives the keys that are in the archive afterwards, in the window's order. What the user purged never is. */
  async save(session: string, { window, edits }: Projection, keys: readonly Key[]): Promise<Key[]> {
    const wanted = new Set(keys)
    for (const { edit, line } of edits) {
      if (edit.kind === "stub" && isPurge(line)) wanted.delete(edit.key)
    }
    const items = itemsOf(window, wanted)
    if (!this.host.archiveOwner || items.length === 0) return []
    this.archive.save((await this.journals.tree(session)).id, await this.host.archiveOwner(), session, items)
    return items.map(({ key }) => key)
  }

  /** It asks the host who is left, so it also finds sessions that were deleted while we were not running. */
  async sweep(): Promise<void> {
    const trees = this.host.archiveOwner ? this.archive.trees(await this.host.archiveOwner()) : []
    if (trees.length === 0) return
    // A session holds all that it saved, so most trees need no closer look.
    const known = new Set((await this.host.allSessions()).map(({ id }) => id))
    const orphaned = trees.filter((id) => {
      const savers = this.archive.savers(id)
      return savers.length === 0 || savers.some((session) => !known.has(session))
    })
    if (orphaned.length === 0) return
    // Listed first, so that nothing is judged that a session newer than the host's list has saved.
    const listed = orphaned.map((id) => ({ id, items: this.archive.list(id) }))
    const sessions = await this.host.allSessions()
    for (const { id, items } of listed) {
      const tree = this.journals.treeNamed(id)
      const members = sessions.filter((session) => tree.includes(session.id))
      // A fork that was never opened is not in the journal yet, and may hold anything.
      if (sessions.some((session) => !members.includes(session) && isForkIn(tree, session))) continue
      const living = members.map((member) => member.id)
      const unheld = items.filter((item) => !living.some((member) => holds(tree, member, item)))
      this.archive.remove(id, living.length > 0 ? unheld.map(({ key }) => key) : undefined)
    }
  }

  private async archived(session: string, keys: readonly Key[]): Promise<Entry[]> {
    return keys.length === 0 ? [] : entriesOf(this.archive.read((await this.journals.tree(session)).id, keys))
  }
}

function withIds(stored: readonly Entry[], { lines }: SessionJournal): Entry[] {
  const window = windowOf(stored)
  return withTags(stored, firstTag(window, lines) - countTags(stored) + countTags(window))
}

const isForkIn = (tree: Tree, session: SessionInfo): boolean =>
  !session.parentID && (stampOn(session)?.treeId === tree.id || tree.includes(session.forkOf ?? ""))

const holds = (tree: Tree, member: string, { key, session }: { key: Key; session: string }): boolean =>
  orderOf(entryKey(key)) <= tree.sharedUntil(member, session)
