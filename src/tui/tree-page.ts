import { isDeepStrictEqual } from "node:util"
import { messageOf } from "../app/errors.ts"
import { quietly } from "../core/failure.ts"
import type { ChangesOf, CommandInfo, ScreenPane, TreeSnapshot } from "../core/screen.ts"
import * as screen from "../view/index.ts"
import { wrap } from "../view/terminal/cells.ts"
import { keyFor } from "../view/terminal/key-hints.ts"
import { type Line, muted } from "../view/terminal/line.ts"
import { ChangesFeed } from "./changes-feed.ts"
import type { Page } from "./page.ts"
import type { Sources } from "./shell.ts"
import { SnapshotFeed } from "./snapshot-feed.ts"

/** What a key asks for that the screen cannot do by itself. */
export type Request = Exclude<screen.Effect, { kind: "close" | "diff" }>

interface PageOptions {
  readonly sources: Sources
  readonly session: string
  readonly commands: readonly CommandInfo[]
  /** Where the screen's filter, lanes and expanded branches are kept. */
  readonly memory?: { read(session: string): unknown; save(session: string, state: object): void }
  onRequest(request: Request): void
  onLeave(): void
}

const NOT_DRAWN = "The screen could not be drawn"

/** One opening of the screen: it feeds the view with snapshots and input. Whatever goes wrong, the back key leads out. */
export class TreePage implements Page {
  readonly session: string
  readonly commands: readonly CommandInfo[]
  private view: screen.View | undefined
  /** Shown until there is a view. */
  private placeholder = "Reading the session…"
  private isUndrawable = false
  /** What the user did before the first snapshot arrived. */
  private readonly early: (() => void)[] = []
  private isTypingEarly = false
  private size = { width: 80, height: 24 }
  private cancel: (() => void) | undefined
  private running: { readonly feed: SnapshotFeed; readonly changes: ChangesFeed; onChange(): void } | undefined

  constructor(private readonly options: PageOptions) {
    this.session = options.session
    this.commands = options.commands
  }

  start(onChange: () => void): () => void {
    const feed = new SnapshotFeed(
      this.options.sources,
      this.session,
      (snapshot) => this.show(snapshot),
      (error) => this.report("The session could not be read", error),
    )
    const { host, journals } = this.options.sources
    const changes = new ChangesFeed(journals, this.session, () =>
      this.update((view) => ({ ...view, changes: changes.known })),
    )
    const stopListening = host.onSessionChange(() => changes.expire())
    this.running = { feed, changes, onChange }
    return () => {
      stopListening()
      changes.stop()
      feed.stop()
      if (this.running?.feed !== feed) return
      this.running = undefined
      this.cancel?.()
    }
  }

  lines(): Line[] {
    const plain = (text: string) => wrap(text, this.size.width - 2).map((part) => [muted(` ${part}`)])
    try {
      this.isUndrawable = false
      return this.view ? screen.render(this.view) : plain(this.placeholder)
    } catch (error) {
      this.isUndrawable = true
      return plain(this.faultText(NOT_DRAWN, error))
    }
  }

  get isTyping(): boolean {
    return this.view ? this.view.mode.kind === "search" : this.isTypingEarly
  }

  press(id: string): void {
    const { view, options } = this
    if (id === "back" && this.cancel) this.cancel()
    else if (id === "back" && (!view || this.isUndrawable)) options.onLeave()
    else if (view) this.pressIn(view, id)
    else {
      this.isTypingEarly ||= id === "search"
      this.early.push(() => this.press(id))
    }
  }

  type(key: screen.SearchKey): void {
    if (key === "accept" || key === "cancel") this.isTypingEarly = false
    this.update((view) => screen.typeKey(view, key))
  }

  resize(width: number, height: number): void {
    this.size = { width, height }
    if (this.view) this.update((view) => screen.resized(view, width, height))
  }

  click(x: number, y: number): void {
    this.update((view) => screen.click(view, x, y))
  }

  wheel(direction: 1 | -1, x: number, y: number): void {
    this.update((view) => screen.wheel(view, direction, x, y))
  }

  turnTo(pane: ScreenPane): void {
    this.update((view) => screen.withPane(view, pane))
  }

  say(notice: screen.View["notice"]): void {
    this.update((view) => ({ ...view, notice }))
  }

  /** While `cancel` is set, the back key calls it. */
  showProgress(progress: string | undefined, cancel?: () => void): void {
    this.cancel = cancel
    this.update((view) => ({ ...view, progress }))
  }

  update(change: (view: screen.View) => screen.View): void {
    const { view } = this
    if (view) this.set(() => change(view))
    else this.early.push(() => this.update(change))
  }

  private pressIn(view: screen.View, id: string): void {
    // If the back key fails, it still leaves.
    let effect = (id === "back" ? { kind: "close" } : undefined) as screen.Effect | undefined
    this.set(() => {
      const outcome = screen.press(view, id)
      effect = outcome.effect
      return outcome.view
    })
    if (effect?.kind === "close") this.options.onLeave()
    else if (effect?.kind === "diff") void this.showDiff(view, effect.of)
    else if (effect) this.options.onRequest(effect)
  }

  private async showDiff({ snapshot }: screen.View, of: ChangesOf): Promise<void> {
    try {
      const patches = await this.running?.changes.patches(snapshot.tree, of)
      if (patches) this.update((view) => screen.withDiff(view, patches))
    } catch (error) {
      this.say({ text: messageOf(error), tone: "warning" })
    }
  }

  private show(snapshot: TreeSnapshot): void {
    const { view, commands, size } = this
    this.set(() => {
      if (view) return screen.withSnapshot(view, snapshot)
      const opened = screen.openView(snapshot, commands, size.width, size.height)
      return screen.withRemembered(opened, this.options.memory?.read(this.session))
    })
    if (this.view) for (const act of this.early.splice(0)) act()
  }

  /** If making the next view throws, the last one stays. */
  private set(next: () => screen.View): void {
    try {
      const before = this.view
      this.view = next()
      if (before) this.remember(before, this.view)
      this.running?.feed.want(screen.wantedSessions(this.view))
      this.running?.changes.want(this.view.snapshot.tree, screen.wantedChanges(this.view))
      this.running?.onChange()
    } catch (error) {
      this.report(NOT_DRAWN, error)
    }
  }

  private remember(before: screen.View, view: screen.View): void {
    if (before.shape === view.shape && before.lanes.scale === view.lanes.scale) return
    const state = screen.remembered(view)
    if (!isDeepStrictEqual(state, screen.remembered(before)))
      quietly(() => this.options.memory?.save(this.session, state))
  }

  private report(what: string, error: unknown): void {
    const text = this.faultText(what, error)
    if (this.view) this.view = { ...this.view, notice: { text, tone: "error" } }
    else this.placeholder = text
    this.running?.onChange()
  }

  private faultText(what: string, error: unknown): string {
    return `${what}: ${messageOf(error)}. Press ${keyFor(this.commands, "back")} and try again, or run /ctree doctor.`
  }
}
