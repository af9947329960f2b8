import type { CommandInfo } from "../core/screen.ts"
import type { SearchKey } from "../view/index.ts"
import type { Line } from "../view/terminal/line.ts"
import {
  createRenderEffect,
  createSignal,
  type KeyEvent,
  type MouseEvent,
  onCleanup,
  type PasteEvent,
  untrack,
  useTerminalDimensions,
} from "./opentui.ts"
import { paint } from "./paint.ts"
import type { Shell } from "./shell.ts"

/** Something that fills the terminal. */
export interface Page {
  readonly commands: readonly CommandInfo[]
  /** Whether keys are text for the search. */
  readonly isTyping: boolean
  /** Calls `onChange` when the lines may differ. Returns a function that stops it. */
  start(onChange: () => void): () => void
  lines(): Line[]
  press(id: string): void
  type(key: SearchKey): void
  resize(width: number, height: number): void
  click(x: number, y: number): void
  wheel(direction: 1 | -1, x: number, y: number): void
}

const WHEEL = { down: 1, up: -1, left: undefined, right: undefined } as const

/** Paints a page over the whole terminal, and passes it keys and clicks. Returns a function that goes back. */
export function showPage(shell: Shell, page: Page, onShown: (isShown: boolean) => void): () => void {
  // The host may take the page down and build it again, so all that runs is started in here.
  return shell.showPage(() => {
    const [changes, setChanges] = createSignal(0)
    const stop = page.start(() => setChanges(untrack(changes) + 1))
    onShown(true)
    onCleanup(() => {
      stop()
      onShown(false)
    })

    const dimensions = useTerminalDimensions()
    createRenderEffect(() => page.resize(dimensions().width, dimensions().height))
    shell.addKeys("page", () =>
      page.commands.flatMap(({ id, keys = [] }) => keys.map((key) => ({ key, run: () => page.press(id) }))),
    )
    captureTyping(
      shell,
      () => page.isTyping,
      (key) => page.type(key),
    )

    const lines = () => {
      changes()
      return page.lines()
    }
    return paint(shell, lines, {
      flexGrow: 1,
      onMouseDown: ({ x, y, button }: MouseEvent) => button === 0 && page.click(x, y),
      onMouseScroll: ({ x, y, scroll }: MouseEvent) => {
        const direction = scroll && WHEEL[scroll.direction]
        if (direction) page.wheel(direction, x, y)
      },
    })
  })
}

const NAMED: Record<string, SearchKey> = { return: "accept", escape: "cancel", backspace: "erase" }
const WITH_CTRL: Record<string, SearchKey> = { c: "cancel", h: "erase", w: "erase-word", u: "erase-all" }

function searchKeyOf({ name, sequence, ctrl, meta, super: command }: KeyEvent): SearchKey | undefined {
  if (ctrl) return WITH_CTRL[name]
  const isText = !meta && !command && /^\P{Cc}+$/u.test(sequence)
  return NAMED[name] ?? (isText ? { text: sequence } : undefined)
}

/** While `isActive`, takes typed and pasted text before any keymap can read it as commands. Arrows pass through. */
export function captureTyping(
  { renderer, dialogs }: Shell,
  isActive: () => boolean,
  onKey: (key: SearchKey) => void,
): void {
  function take(event: KeyEvent | PasteEvent, key: SearchKey | undefined): void {
    if (!key || !isActive() || dialogs.isOpen()) return
    event.preventDefault()
    event.stopPropagation()
    onKey(key)
  }
  const onPress = (event: KeyEvent) => take(event, searchKeyOf(event))
  const onPaste = (event: PasteEvent) => take(event, { text: new TextDecoder().decode(event.bytes) })
  renderer.keyInput.prependListener("keypress", onPress)
  renderer.keyInput.prependListener("paste", onPaste)
  onCleanup(() => {
    renderer.keyInput.off("keypress", onPress)
    renderer.keyInput.off("paste", onPaste)
  })
}
