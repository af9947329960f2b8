import { activitiesOf } from "../app/activity.ts"
import type { JournalEvent } from "../app/journal/service.ts"
import type { Tree } from "../core/journal/tree.ts"
import type { TreeSnapshot } from "../core/screen.ts"
import { coalesced, stopTogether } from "../core/tasks.ts"
import type { Entry } from "../core/transcript/entry.ts"
import { type Key, orderOf } from "../core/transcript/key.ts"
import type { SessionInfo } from "../core/transcript/session-info.ts"
import type { Sources } from "./shell.ts"

interface Loaded {
  readonly entries: readonly Entry[]
  /** It is complete after the message of this order. */
  readonly after: number
}

/** Keeps the screen's snapshot current. Only the current session is followed, and the others are read when wanted. */
export class SnapshotFeed {
  private base: Omit<TreeSnapshot, "transcripts"> | undefined
  private followed: readonly Entry[] | undefined
  private readonly loaded = new Map<string, Loaded>()
  /** Sessions whose details have to be read again. */
  private readonly changed = new Set<string>()
  /** Sessions whose transcript has changed since it was loaded. */
  private readonly stale = new Set<string>()
  /** Transcripts that could not be read. Each is tried again when its session changes. */
  private readonly unreadable = new Set<string>()
  /** Sessions that have been looked at once, and so cannot turn out to be a new fork. */
  private readonly seen = new Set<string>()
  private wanted: ReadonlyMap<string, Key | null> = new Map()
  private stopped = false
  private readonly unsubscribe: () => void
  private readonly refresh: () => void
  private readonly load: () => void

  constructor(
    private readonly sources: Sources,
    private readonly current: string,
    private readonly onSnapshot: (snapshot: TreeSnapshot) => void,
    private readonly onError: (error: unknown) => void,
  ) {
    const { host, journals } = sources
    this.refresh = coalesced(() => this.readBase(), onError)
    this.load = coalesced(() => this.readWanted(), onError)
    const follow = (entries: readonly Entry[]) => {
      this.followed = entries
      this.publish()
    }
    this.unsubscribe = stopTogether(
      host.follow(current, follow, onError),
      journals.onEvent((event) => this.onJournal(event)),
      host.onSessionChange((id) => this.onSession(id)),
      host.onActivity?.((id) => this.onActivity(id)),
    )
    this.refresh()
  }

  want(sessions: ReadonlyMap<string, Key | null>): void {
    this.wanted = sessions
    if (this.nextToLoad()) this.load()
  }

  stop(): void {
    this.stopped = true
    this.unsubscribe()
  }

  /** Until the tree is known, any session may be in it. */
  private isMember(id: string): boolean {
    const tree = this.base?.tree
    return !tree || tree.includes(id)
  }

  private onJournal(event: JournalEvent): void {
    if (event.kind === "changed" && (this.isMember(event.tree) || this.isMember(event.session))) this.refresh()
  }

  private onSession(id: string): void {
    this.stale.add(id)
    this.unreadable.delete(id)
    this.load()
    if (this.seen.has(id) && !this.isMember(id)) return
    this.changed.add(id)
    this.refresh()
  }

  /** A subagent is no member, but it may hold up one that is running. */
  private onActivity(id: string): void {
    if (this.isMember(id) ? (this.base?.tree.branches.size ?? 1) > 0 : this.base?.activities?.size) this.refresh()
  }

  private async readBase(): Promise<void> {
    const { host, journals } = this.sources
    const { base, current } = this
    const changed = new Set(this.changed)
    this.changed.clear()
    // A session that is new to us may be a fork made in OpenCode.
    const newcomers = [...changed].filter((id) => !this.isMember(id))
    const mayHaveGrown = !base || newcomers.length > 0
    const [tree, listed, models, { options }, prompt] = await Promise.all([
      mayHaveGrown ? journals.wholeTree(current) : journals.tree(current),
      base ? [...base.infos.values()].filter(({ id }) => !changed.has(id)) : host.sessions(current),
      host.models(current),
      journals.about(current),
      base?.prompt ?? journals.prompt(current).catch(() => undefined),
    ])
    const infos = await this.membersOf(tree, listed)
    const directory = infos.get(current)?.directory ?? host.directory
    // Asking V1 about a folder starts an instance there, so closed branches are left alone.
    const open = [...infos.values()].filter(({ id }) => (tree.branches.get(id)?.status ?? "open") === "open")
    const activities = tree.branches.size > 0 ? await activitiesOf(host, open).catch(() => undefined) : undefined
    this.base = { tree, current, infos, activities, models, prompt, options, directory }
    this.publish()
    for (const { id } of listed) this.seen.add(id)
    // V1 announces a fork before it has copied the messages that it is known by, so only a subagent is ruled out.
    for (const id of newcomers) if ((await host.session(id))?.parentID) this.seen.add(id)
  }

  /** A session counts as deleted only when the host says so: a list can leave one out. */
  private async membersOf(tree: Tree, listed: readonly SessionInfo[]): Promise<Map<string, SessionInfo>> {
    const known = new Map(listed.map((info) => [info.id, info]))
    const members = [...new Set([tree.id, this.current, ...tree.branches.keys()])].filter(
      (id) => !tree.forgotten.has(id),
    )
    const infos = await Promise.all(members.map((id) => known.get(id) ?? this.sources.host.session(id)))
    return new Map(infos.flatMap((info) => (info ? [[info.id, info]] : [])))
  }

  private nextToLoad(): [string, Key | null] | undefined {
    return [...this.wanted].find(([id, from]) => {
      const known = this.loaded.get(id)
      return !this.unreadable.has(id) && (!known || this.stale.has(id) || known.after > orderOf(from))
    })
  }

  /** One at a time. What was read before stays on show if reading it again fails. */
  private async readWanted(): Promise<void> {
    for (let next = this.nextToLoad(); next && !this.stopped; next = this.nextToLoad()) {
      const [id, from] = next
      this.stale.delete(id)
      try {
        this.loaded.set(id, await this.readAfter(id, from))
      } catch (error) {
        this.unreadable.add(id)
        // An imported session names subagents that this OpenCode never had, which is no fault.
        if (await this.sources.host.session(id)) this.onError(error)
      }
      this.publish()
    }
  }

  /** A branch's own messages are usually all among its newest, which spares reading what it copied. */
  private async readAfter(id: string, from: Key | null): Promise<Loaded> {
    const { host } = this.sources
    const recent = from === null ? [] : await host.recent(id)
    const after = recent[0] && orderOf(recent[0].key)
    if (after !== undefined && after <= orderOf(from)) return { entries: recent, after }
    return { entries: await host.transcript(id), after: orderOf(null) }
  }

  private publish(): void {
    const { base, followed } = this
    if (!base || !followed || this.stopped) return
    const transcripts = new Map([...this.loaded].map(([id, { entries }]) => [id, entries])).set(this.current, followed)
    this.onSnapshot({ ...base, transcripts })
  }
}
