import { WHEEL_LINES } from "../../view/state.ts"
import { type Element, type MouseEvent, useTerminalDimensions } from "../opentui.ts"
import { DIALOG_WIDTHS, type DialogSize, type Shell } from "../shell.ts"

export const PADDED = { paddingLeft: 2, paddingRight: 2, paddingBottom: 1 }

export interface Opened<Answer> {
  /** The room inside the padding. Reactive. */
  room(): { width: number; rows: number }
  answer(value: Answer): void
}

/** Shows a dialog until it gives an answer. Esc, a click outside or another dialog gives `undefined`. */
export function openDialog<Answer>(
  { dialogs }: Shell,
  size: DialogSize,
  build: (opened: Opened<Answer>) => Element,
): Promise<Answer | undefined> {
  return new Promise((resolve) => {
    const show = () => {
      const terminal = useTerminalDimensions()
      return build({
        room: () => ({
          width: Math.min(DIALOG_WIDTHS[size], terminal().width - 2) - PADDED.paddingLeft - PADDED.paddingRight,
          rows: dialogs.rows(terminal().height) - PADDED.paddingBottom,
        }),
        answer(value) {
          resolve(value)
          dialogs.close()
        },
      })
    }
    dialogs.show(show, size, () => resolve(undefined))
  })
}

/** Binds each action to its keys, as in `"down j"`, while the dialog is open. */
export const addDialogKeys = (shell: Shell, actions: Readonly<Record<string, () => void>>): void =>
  shell.addKeys("dialog", () =>
    Object.entries(actions).flatMap(([keys, run]) => keys.split(" ").map((key) => ({ key, run }))),
  )

export const wheelLines = ({ scroll }: MouseEvent): number => (scroll?.direction === "up" ? -WHEEL_LINES : WHEEL_LINES)
