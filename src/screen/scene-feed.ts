import type { Keeper } from "../app/journal/keeper.ts"
import type { LiveHost } from "../app/ports.ts"
import type { Entry } from "../core/entry.ts"
import { type Key, momentOf } from "../core/key.ts"
import type { Scene } from "../core/scene.ts"
import { type SessionInfo, withoutReverted } from "../core/session.ts"
import type { Tree } from "../core/tree.ts"

/** What the TUI half reads from. */
export interface Sources {
  readonly host: LiveHost
  readonly keeper: Keeper
}

/** Runs `task` for each call, but never twice at once: calls made meanwhile share one more run. */
export function coalesced(task: () => Promise<void>, onError: (error: unknown) => void): () => void {
  let state: "idle" | "running" | "again" = "idle"
  const run = () => {
    if (state !== "idle") {
      state = "again"
      return
    }
    state = "running"
    void task()
      .catch(onError)
      .finally(() => {
        const again = state === "again"
        state = "idle"
        if (again) run()
      })
  }
  return run
}

/** Keeps the screen's scene current. Only the current session is followed, and the others are read when wanted. */
export class SceneFeed {
  private base: Omit<Scene, "transcripts"> | undefined
  private followed: readonly Entry[] | undefined
  /** With the moment after which each is complete. */
  private readonly loaded = new Map<string, { entries: readonly Entry[]; after: number }>()
  private readonly changed = new Set<string>()
  private readonly stale = new Set<string>()
  private wanted: ReadonlyMap<string, Key | null> = new Map()
  private stopped = false
  private readonly stops: (() => void)[]
  private readonly refresh: () => void
  private readonly load: () => void

  constructor(
    private readonly sources: Sources,
    private readonly current: string,
    private readonly onScene: (scene: Scene) => void,
    onError: (error: unknown) => void,
  ) {
    const { host, keeper } = sources
    this.refresh = coalesced(() => this.readBase(), onError)
    this.load = coalesced(() => this.readWanted(), onError)
    const follow = (entries: readonly Entry[]) => {
      this.followed = entries
      this.publish()
    }
    this.stops = [
      host.follow(current, follow, onError),
      keeper.onEvent((event) => event.kind === "changed" && this.refresh()),
      host.onSessionChange((id) => {
        this.changed.add(id)
        this.stale.add(id)
        this.refresh()
        this.load()
      }),
    ]
    this.refresh()
  }

  want(sessions: ReadonlyMap<string, Key | null>): void {
    this.wanted = sessions
    if (this.nextToLoad()) this.load()
  }

  stop(): void {
    this.stopped = true
    for (const stop of this.stops) stop()
  }

  private async readBase(): Promise<void> {
    const { host, keeper } = this.sources
    const { base, current } = this
    const changed = new Set(this.changed)
    this.changed.clear()
    // A session that is new to us may be a fork made in OpenCode.
    const mayHaveGrown = !base || [...changed].some((id) => !base.sessions.has(id) && !this.loaded.has(id))
    const [tree, listed, models, { options }, prompt] = await Promise.all([
      mayHaveGrown ? keeper.wholeTree(current) : keeper.tree(current),
      base ? [...base.sessions.values()].filter(({ id }) => !changed.has(id)) : host.sessions(),
      host.models(),
      keeper.about(),
      base?.prompt ?? keeper.prompt(current),
    ])
    const sessions = await this.membersOf(tree, listed)
    this.base = { tree, current, sessions, models, prompt, cropRules: options.crop, directory: host.directory }
    this.publish()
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
    return [...this.wanted].find(
      ([id, from]) => this.stale.has(id) || (this.loaded.get(id)?.after ?? Number.POSITIVE_INFINITY) > momentOf(from),
    )
  }

  /** One at a time. A branch's own messages are usually all among its newest, which spares reading what it copied. */
  private async readWanted(): Promise<void> {
    const { host } = this.sources
    for (let next = this.nextToLoad(); next && !this.stopped; next = this.nextToLoad()) {
      const [id, from] = next
      this.stale.delete(id)
      const recent = from === null ? [] : await host.recent(id).catch(() => [])
      const after = recent[0] ? momentOf(recent[0].key) : Number.POSITIVE_INFINITY
      const isEnough = after <= momentOf(from)
      const entries = isEnough ? recent : await host.transcript(id).catch(() => [])
      this.loaded.set(id, { entries, after: isEnough ? after : -1 })
      this.publish()
    }
  }

  private publish(): void {
    const { base, followed } = this
    if (!base || !followed || this.stopped) return
    const all = [...this.loaded].map(([id, { entries }]) => [id, entries] as const).concat([[this.current, followed]])
    const transcripts = new Map(all.map(([id, entries]) => [id, withoutReverted(entries, base.sessions.get(id))]))
    this.onScene({ ...base, transcripts })
  }
}
