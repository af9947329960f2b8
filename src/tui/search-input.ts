import type { SearchKey } from "../view/index.ts"
import { type KeyEvent, onCleanup, type PasteEvent } from "./opentui.ts"
import type { Shell } from "./shell.ts"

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
