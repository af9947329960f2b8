import { click, wheel } from "../view/index.ts"
import {
  createRenderEffect,
  createSignal,
  type MouseEvent,
  onCleanup,
  untrack,
  useTerminalDimensions,
} from "./opentui.ts"
import { paint } from "./paint.ts"
import { captureTyping } from "./search-input.ts"
import type { Shell } from "./shell.ts"
import type { TreePage } from "./tree-page.ts"

const WHEEL = { down: 1, up: -1, left: undefined, right: undefined } as const

/** Paints a visit over the whole terminal, and passes it keys and clicks. Returns a function that goes back. */
export function showPage(shell: Shell, visit: TreePage, onShown: (isShown: boolean) => void): () => void {
  // The host may take the page down and build it again, so all that runs is started in here.
  return shell.showPage(() => {
    const [changes, setChanges] = createSignal(0)
    const stop = visit.start(() => setChanges(untrack(changes) + 1))
    onShown(true)
    onCleanup(() => {
      stop()
      onShown(false)
    })

    const dimensions = useTerminalDimensions()
    createRenderEffect(() => visit.resize(dimensions().width, dimensions().height))
    shell.addKeys("page", () =>
      visit.commands.flatMap(({ id, keys = [] }) => keys.map((key) => ({ key, run: () => visit.press(id) }))),
    )
    captureTyping(
      shell,
      () => visit.isTyping,
      (key) => visit.type(key),
    )

    const lines = () => {
      changes()
      return visit.lines()
    }
    return paint(shell, lines, {
      flexGrow: 1,
      onMouseDown: ({ x, y, button }: MouseEvent) => button === 0 && visit.update((view) => click(view, x, y)),
      onMouseScroll: ({ x, y, scroll }: MouseEvent) => {
        const direction = scroll && WHEEL[scroll.direction]
        if (direction) visit.update((view) => wheel(view, direction, x, y))
      },
    })
  })
}
