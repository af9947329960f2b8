import { spawn } from "node:child_process"
import { rmSync } from "node:fs"
import { dirname } from "node:path"
import { writePrivateFile } from "./private-file.ts"

const COMMAND_TIMEOUT_MS = 3000

const SET_CLIPBOARD = "[Console]::InputEncoding = [Text.Encoding]::UTF8; Set-Clipboard ([Console]::In.ReadToEnd())"

/** The programs that may reach the user's clipboard, best first. Over SSH, this machine's own is not theirs. */
export function clipboardCommands(platform: string, env: NodeJS.ProcessEnv): string[][] {
  const local = !env.SSH_CONNECTION && !env.SSH_TTY
  const commands: [available: unknown, ...command: string[]][] = [
    [local && platform === "darwin", "pbcopy"],
    [local && (platform === "win32" || env.WSL_DISTRO_NAME), "powershell.exe", "-NoProfile", "-Command", SET_CLIPBOARD],
    [env.WAYLAND_DISPLAY, "wl-copy"],
    [env.DISPLAY, "xclip", "-selection", "clipboard"],
    [env.DISPLAY, "xsel", "--clipboard", "--input"],
  ]
  return commands.flatMap(([available, ...command]) => (available ? [command] : []))
}

let lastFile: string | undefined

/**
 * Copies with a clipboard program. A terminal never says whether it took a copy, so with no such program the text
 * also goes to a file, whose path is returned. Like a clipboard, only the latest is kept.
 */
export async function copyText(text: string, toTerminal: (text: string) => void): Promise<string | undefined> {
  toTerminal(text)
  for (const command of clipboardCommands(process.platform, process.env)) {
    if (await pipeTo(command, text)) return undefined
  }
  if (lastFile) rmSync(dirname(lastFile), { recursive: true, force: true })
  lastFile = writePrivateFile("copied.txt", text)
  return lastFile
}

function pipeTo([program = "", ...args]: string[], text: string): Promise<boolean> {
  return new Promise((resolve) => {
    const child = spawn(program, args, { stdio: ["pipe", "ignore", "ignore"], timeout: COMMAND_TIMEOUT_MS })
    child.on("error", () => resolve(false)).on("exit", (code) => resolve(code === 0))
    child.stdin.on("error", () => resolve(false)).end(text)
  })
}
