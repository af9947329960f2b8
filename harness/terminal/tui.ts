import type { Server } from "../host/server.ts"
import { Terminal, type TerminalOptions } from "./terminal.ts"

export interface TuiOptions extends Omit<TerminalOptions, "cwd"> {
  /** The session to open. Without one the TUI shows its home screen. */
  session?: string
  /** Runs a server of its own on the same home, as plain `opencode` does. Call `host.kill()` first to have only that. */
  standalone?: boolean
  /** What shows that it is ready. By default, the prompt's footer. */
  ready?: string | RegExp
}

/** The command line that opens a host's TUI. Run it in the project, with the server's environment. */
export function tuiCommand(server: Server, { session, standalone }: TuiOptions = {}): string[] {
  const attached =
    server.kind === "v1" ? ["attach", server.url, "--dir", server.home.project] : ["--server", server.url]
  const alone = server.kind === "v1" ? [] : ["--standalone"]
  return [server.binary, ...(standalone ? alone : attached), ...(session ? ["--session", session] : [])]
}

export async function openTui(server: Server, options: TuiOptions = {}): Promise<Terminal> {
  const terminal = new Terminal(tuiCommand(server, options), {
    ...options,
    cwd: server.home.project,
    env: { ...server.env, ...options.env },
  })
  try {
    await terminal.waitFor(options.ready ?? /\b(Build|Plan) ·/, 60_000)
    return terminal
  } catch (error) {
    await terminal.close()
    throw error
  }
}
