import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { type Colour, type Editor, type Element, element, insert, onCleanup, untrack } from "../../../tui/opentui.ts"

/** Above the session, and below the dialogs. */
const LAYER = 2000

/** Keys that would answer a permission or a question, or stop the reply, out of sight. */
const UNSEEN_KEYS = [..."123456789hjkl", "return", "escape", "tab", "shift+tab", "up", "down", "left", "right"]

/**
 * Draws a page over the session. A route of our own would take the session down, and V1 keeps several megabytes
 * each time that it builds one again. So the session stays, and has to be kept from the keyboard.
 */
export function cover(api: TuiPluginApi, page: () => (() => Element) | undefined): Element {
  const place = { position: "absolute", top: 0, left: 0, width: "100%", height: "100%", zIndex: LAYER }
  // A theme's background may be transparent, so the cells are wiped first.
  const renderBefore = (screen: { clear(colour: Colour): void }) => screen.clear(api.theme.current.background)
  const box = element("box", { ...place, renderBefore }, () => ({ visible: page() !== undefined }))
  insert(box, () => {
    const build = page()
    if (build) untrack(() => takeKeyboard(api))
    return build && untrack(build)
  })
  return box
}

function takeKeyboard({ renderer, ui, keymap }: TuiPluginApi): void {
  let isCovered = true
  let prompt: Editor | undefined
  function blurPrompt(): void {
    const focused = renderer.currentFocusedEditor
    if (!isCovered || !focused || ui.dialog.open) return
    prompt = focused
    focused.blur()
  }
  // The prompt takes the focus back whenever a dialog closes. Blurred in the midst of that, it would hear keys twice.
  const onFocus = () => queueMicrotask(blurPrompt)
  blurPrompt()
  renderer.on("focused_editor", onFocus)
  const bindings = UNSEEN_KEYS.map((key) => ({ key, cmd: () => true }))
  onCleanup(keymap.registerLayer({ priority: 50, enabled: () => !ui.dialog.open, bindings }))
  onCleanup(() => {
    renderer.off("focused_editor", onFocus)
    isCovered = false
    if (!prompt?.isDestroyed && !ui.dialog.open) prompt?.focus()
  })
}
