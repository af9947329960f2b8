import { cleanText, paragraphs } from "../core/format.ts"
import type { PaletteCommand, Shell } from "./shell.ts"

const SLASH_LINE = /^\s*\/(\S+)(?:\s+(.*))?$/s

/**
 * Takes Enter in the prompt when it holds one of our slash commands. Left to the hosts, `/branch x` on V1 and
 * `/Tree x` on both would go to the model, and a bare `/crop` on V2 would need Enter twice. `passedOn` hears of any other.
 */
export function interceptSlashCommands(
  shell: Shell,
  commands: () => readonly PaletteCommand[],
  passedOn: (name: string) => void,
): void {
  function submit(): boolean {
    const prompt = shell.renderer.currentFocusedEditor
    if (!prompt || shell.dialogs.isOpen() || prompt.traits?.status === "SHELL") return false
    const [, name = "", argumentText = ""] = SLASH_LINE.exec(prompt.plainText) ?? []
    const command = commands().find(({ slash }) => slash.includes(name.toLowerCase()))
    if (!command) {
      passedOn(name)
      return false
    }
    prompt.clear()
    // The host hears of the clearing a moment later, and would otherwise keep the command as a draft.
    setTimeout(() => command.run(argumentText.trim()))
    return true
  }
  shell.addKeys("anywhere", () => [{ key: "return", run: submit }])
}

const POLL_MS = 10
const PATIENCE_MS = 10_000

/**
 * Shows a session and writes `prefill` into its prompt once that has mounted, ahead of any draft there. The hosts'
 * own ways are undocumented, or race with the mounting and reach every attached TUI. False if no prompt came.
 */
export async function enterSession(shell: Shell, session: string, prefill: string | undefined): Promise<boolean> {
  const leaving = shell.session() === session ? undefined : shell.renderer.currentFocusedEditor
  shell.showSession(session)
  if (!prefill) return true
  for (let waited = 0; waited < PATIENCE_MS; waited += POLL_MS) {
    await Bun.sleep(POLL_MS)
    if (shell.session() !== session) return false
    const prompt = shell.renderer.currentFocusedEditor
    if (!prompt || prompt === leaving || prompt.isDestroyed || shell.dialogs.isOpen()) continue
    prompt.setText(paragraphs(cleanText(prefill), prompt.plainText))
    prompt.gotoBufferEnd()
    return true
  }
  return false
}
