import { messageOf } from "../../app/errors.ts"
import type { LiveTable } from "../../app/ports.ts"
import { layTable } from "../../view/terminal/table.ts"
import { createSignal } from "../opentui.ts"
import { paint } from "../paint.ts"
import type { Shell } from "../shell.ts"
import { addDialogKeys, openDialog, PADDED } from "./frame.ts"

const REFRESH_MS = 1000

/** Columns to choose among, which are read again for as long as they say that they are changing. */
export async function showTable<T>(
  shell: Shell,
  given: LiveTable<T>,
): Promise<{ value: T; column: number } | undefined> {
  const [table, setTable] = createSignal(given.first)
  const [column, setColumn] = createSignal(given.column)
  const [note, setNote] = createSignal(given.note)
  let isOpen = true
  async function refresh(): Promise<void> {
    if (isOpen) await given.refresh().then(setTable, (error) => setNote(messageOf(error)))
    if (isOpen && table().isLive) setTimeout(refresh, REFRESH_MS)
  }
  // Once in any case, since a prompt that was only just sent may not show yet.
  setTimeout(refresh, REFRESH_MS)

  const hints = ["←→", ...given.keys.map(({ key, title }) => `${key === "return" ? "⏎" : key} ${title}`)]
  const picked = await openDialog<{ value: T; column: number } | undefined>(shell, "xlarge", ({ room, answer }) => {
    const move = (step: number) => () => setColumn((column() + step + table().columns.length) % table().columns.length)
    addDialogKeys(shell, {
      "right l tab": move(1),
      "left h shift+tab": move(-1),
      ...Object.fromEntries(given.keys.map(({ key, value }) => [key, () => answer({ value, column: column() })])),
      q: () => answer(undefined),
    })
    return paint(
      shell,
      () => layTable(table(), { column: column(), hints, note: note() }, room().width, room().rows),
      PADDED,
    )
  })
  isOpen = false
  return picked
}
