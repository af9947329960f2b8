import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { type Element, untrack } from "../../../tui/opentui.ts"
import type { DialogSize, Dialogs } from "../../../tui/shell.ts"

export function dialogsOf({ ui }: Pick<TuiPluginApi, "ui">): Dialogs {
  function show(build: () => Element, size: DialogSize, onClose: () => void) {
    ui.dialog.replace(() => untrack(build), onClose)
    ui.dialog.setSize(size)
  }

  /** Esc reaches only `onClose`, which `clear` calls too, so an answer is given before clearing. */
  const question = <T>(size: DialogSize, build: (answer: (value: T) => void) => Element) =>
    new Promise<T | undefined>((resolve) => {
      const answer = (value: T) => {
        resolve(value)
        ui.dialog.clear()
      }
      show(
        () => build(answer),
        size,
        () => resolve(undefined),
      )
    })

  return {
    isOpen: () => ui.dialog.open,
    show,
    close: () => ui.dialog.clear(),
    // A dialog starts a quarter of the way down.
    rows: (height) => Math.floor(height * 0.75) - 2,
    prompt: (title, { placeholder = "", value }) =>
      question<string>("medium", (onConfirm) => ui.DialogPrompt({ title, placeholder, value, onConfirm })),
    select: async (title, choices) => {
      // By place, since V1 compares and copies values.
      const options = choices.map(({ title, detail }, value) => ({ title, description: detail, value }))
      const place = await question<number>("large", (answer) =>
        ui.DialogSelect({ title, options, onSelect: ({ value }) => answer(value) }),
      )
      return place === undefined ? undefined : choices[place]?.value
    },
  }
}
