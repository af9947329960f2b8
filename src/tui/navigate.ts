import { cleanText } from "../core/format.ts"
import type { Shell } from "./shell.ts"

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
    prompt.setText([cleanText(prefill), prompt.plainText].filter(Boolean).join("\n\n"))
    prompt.gotoBufferEnd()
    return true
  }
  return false
}
