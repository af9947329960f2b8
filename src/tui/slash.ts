import type { PaletteCommand, Shell } from "./shell.ts"

const SLASH_LINE = /^\s*\/(\S+)(?:\s+(.*))?$/s

/**
 * Takes Enter in the prompt when it holds one of our slash commands. Left to the hosts, `/branch x` on V1 and
 * `/Tree x` on both would go to the model, and a bare `/crop` on V2 would need Enter twice.
 */
export function interceptSlashCommands(shell: Shell, commands: () => readonly PaletteCommand[]): void {
  function submit(): boolean {
    const prompt = shell.renderer.currentFocusedEditor
    if (!prompt || shell.dialogs.isOpen() || prompt.traits?.status === "SHELL") return false
    const [, name = "", argumentText = ""] = SLASH_LINE.exec(prompt.plainText) ?? []
    const command = commands().find(({ slash }) => slash.includes(name.toLowerCase()))
    if (!command) return false
    prompt.clear()
    // The host hears of the clearing a moment later, and would otherwise keep the command as a draft.
    setTimeout(() => command.run(argumentText.trim()))
    return true
  }
  shell.addKeys("anywhere", () => [{ key: "return", run: submit }])
}
