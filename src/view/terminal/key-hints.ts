import type { CommandInfo } from "../../core/index.ts"
import { bold, type Line, muted } from "./line.ts"

const NAMES: Record<string, string> = {
  return: "⏎",
  escape: "esc",
  up: "↑",
  down: "↓",
  left: "←",
  right: "→",
  pageup: "PgUp",
  pagedown: "PgDn",
}

/** A key as users write it: `G` for `shift+g`. */
export const keyLabel = (key: string): string =>
  NAMES[key] ?? key.replace(/shift\+([a-z])$/, (_, letter: string) => letter.toUpperCase())

/** The first key that is bound to a command now. */
export function keyFor(commands: readonly CommandInfo[], id: string): string | undefined {
  const key = commands.find((command) => command.id === id)?.keys?.[0]
  return key && keyLabel(key)
}

/** `za open`, or nothing if the user has unbound the command. */
export function keyHint(commands: readonly CommandInfo[], id: string, verb: string): Line {
  const key = keyFor(commands, id)
  return key ? [bold(key), muted(` ${verb}`)] : []
}
