import { messageOf } from "../app/errors.ts"
import type { Tone } from "../app/ports.ts"
import type { CommandInfo } from "../core/command.ts"
import type { Scene, ScreenPane } from "../core/scene.ts"
import * as screen from "../view/index.ts"
import { muted } from "../view/text/line.ts"
import {
  createRenderEffect,
  createSignal,
  type Element,
  type MouseEvent,
  onCleanup,
  untrack,
  useTerminalDimensions,
} from "./opentui.ts"
import { paint } from "./paint.ts"
import { SceneFeed, type Sources } from "./scene-feed.ts"
import { captureTyping } from "./search-input.ts"
import type { Shell } from "./shell.ts"

export interface PageOptions {
  readonly shell: Shell
  readonly sources: Sources
  readonly session: string
  readonly commands: readonly CommandInfo[]
  onEffect(effect: Exclude<screen.Effect, { kind: "close" }>): void
  onClose(): void
}

type Change = (view: screen.View) => screen.View

/** The screen while it is open: it feeds the view with scenes and input, and paints it. */
export class Page {
  private readonly signal = createSignal<screen.View | undefined>(undefined)
  private readonly waiting = createSignal("Reading the session…")
  /** What the user did before the first scene arrived. */
  private readonly early: (() => void)[] = []
  private size = { width: 80, height: 24 }
  private cancel: (() => void) | undefined
  private readonly feed: SceneFeed
  private readonly goBack: () => void

  constructor(private readonly options: PageOptions) {
    const onError = (error: unknown) => {
      const text = `The session could not be read: ${messageOf(error)}. Close this and try again, or run /ctree doctor.`
      this.waiting[1](text)
      if (this.view) this.say(text, "error")
    }
    this.feed = new SceneFeed(options.sources, options.session, (scene) => this.show(scene), onError)
    this.goBack = options.shell.showPage(() => this.build())
  }

  get session(): string {
    return this.options.session
  }

  turnTo(pane: ScreenPane): void {
    this.update((view) => screen.withPane(view, pane))
  }

  say(text: string, tone: Tone): void {
    this.update((view) => ({ ...view, notice: { text, tone } }))
  }

  /** While `cancel` is set, the back key calls it. */
  showProgress(progress: string | undefined, cancel?: () => void): void {
    this.cancel = cancel
    this.update((view) => ({ ...view, progress }))
  }

  private get view(): screen.View | undefined {
    return untrack(this.signal[0])
  }

  private show(scene: Scene): void {
    const { view, size, options } = this
    this.set(view ? screen.withScene(view, scene) : screen.openView(scene, options.commands, size.width, size.height))
    for (const act of this.early.splice(0)) act()
  }

  private set(view: screen.View): void {
    this.signal[1](view)
    this.feed.want(screen.wantedSessions(view))
  }

  private update(change: Change): void {
    const { view } = this
    if (view) this.set(change(view))
    else this.early.push(() => this.update(change))
  }

  private press(id: string): void {
    const { view } = this
    if (id === "back" && this.cancel) this.cancel()
    else if (!view && id === "back") this.goBack()
    else if (!view) this.early.push(() => this.press(id))
    else {
      const outcome = screen.press(view, id)
      this.set(outcome.view)
      if (outcome.effect?.kind === "close") this.goBack()
      else if (outcome.effect) this.options.onEffect(outcome.effect)
    }
  }

  private build(): Element {
    const { shell, commands, onClose } = this.options
    const dimensions = useTerminalDimensions()
    createRenderEffect(() => {
      const { width, height } = dimensions()
      this.size = { width, height }
      this.update((view) => screen.resized(view, width, height))
    })
    shell.addKeys("page", () =>
      commands.flatMap(({ id, keys = [] }) => keys.map((key) => ({ key, run: () => this.press(id) }))),
    )
    captureTyping(
      shell,
      () => this.view?.mode.kind === "search",
      (key) => this.update((view) => screen.typeKey(view, key)),
    )
    onCleanup(() => {
      this.feed.stop()
      this.cancel?.()
      onClose()
    })

    const lines = () => {
      const view = this.signal[0]()
      return view ? screen.render(view) : [[muted(` ${this.waiting[0]()}`)]]
    }
    return paint(shell, lines, {
      flexGrow: 1,
      onMouseDown: ({ x, y, button }: MouseEvent) => button === 0 && this.update((view) => screen.click(view, x, y)),
      onMouseScroll: ({ x, y, scroll }: MouseEvent) => {
        const direction = scroll?.direction === "down" ? 1 : scroll?.direction === "up" ? -1 : undefined
        if (direction) this.update((view) => screen.wheel(view, direction, x, y))
      },
    })
  }
}
