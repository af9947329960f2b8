import type { Ui } from "../app/ports.ts"
import { cleanText } from "../core/format.ts"
import { editInDialog } from "./dialogs/text-editor.ts"
import type { Shell } from "./shell.ts"
import { configuredEditor } from "./system/editor-command.ts"
import { type EditorOutcome, editExternally } from "./system/external-editor.ts"

/** In the user's own editor or, with none, in a dialog. What was changed but not confirmed goes to a file. */
export async function editText(shell: Shell, ui: Ui, title: string, text: string): Promise<string | undefined> {
  const keep = (changed: string) =>
    ui.say(`Nothing is confirmed. Your text is kept in ${ui.rescue(changed)}`, "warning")
  const editor = configuredEditor(process.env)
  const outcome = editor === undefined ? undefined : await withTerminal(shell, () => editExternally(editor, text))
  if (outcome?.kind === "saved") return outcome.text
  if (outcome?.kind === "failed" && outcome.text !== undefined) keep(outcome.text)
  if (outcome?.kind === "unsaved" && outcome.atOnce)
    ui.say(
      `${editor} returned at once. If it opens a window, add its flag for waiting, as in "code --wait".`,
      "warning",
    )
  if (outcome && outcome.kind !== "missing") return undefined

  const edited = await editInDialog(shell, outcome ? `${editor} was not found. ${title}` : title, text)
  if (edited.saved) return edited.text
  if (edited.text !== cleanText(text)) keep(edited.text)
  return undefined
}

async function withTerminal({ renderer }: Shell, run: () => Promise<EditorOutcome>): Promise<EditorOutcome> {
  try {
    await renderer.suspend()
    return await run()
  } finally {
    await renderer.resume()
    renderer.requestRender()
  }
}
