import type { Options } from "../options.ts"
import { nearest } from "../spelling.ts"
import { ACTION_COMMANDS } from "./actions.ts"
import type { Command } from "./command.ts"
import { clash, isMalformed, keysIn } from "./key-strokes.ts"
import { SCREEN_COMMANDS } from "./screen-keys.ts"

const COMMANDS: readonly Command[] = [...ACTION_COMMANDS, ...SCREEN_COMMANDS]

/** Every command, with the user's keys. A key that the user gives to one command is taken from any other. */
export function commandTable(keybinds: Options["keybinds"]): readonly Command[] {
  const bindings = Object.entries(keybinds).map(([id, binding]) => [id, keysIn(binding)] as const)
  const chosen = new Map(bindings.filter(([, keys]) => !keys.some(isMalformed)))
  const taken = COMMANDS.flatMap((command) => (command.globalKeys ? [] : (chosen.get(command.id) ?? [])))
  const isFree = (key: string) => !taken.some((other) => clash(key, other))
  return COMMANDS.map((command) => {
    if (command.globalKeys) return { ...command, globalKeys: chosen.get(command.id) ?? command.globalKeys }
    const keys = chosen.get(command.id) ?? command.keys?.filter(isFree)
    // The screen always has a way out.
    return { ...command, keys: command.id === "back" && !keys?.length ? ["escape"] : keys }
  })
}

export function keybindProblems(keybinds: Options["keybinds"]): string[] {
  const ids = COMMANDS.map((command) => command.id)
  return Object.entries(keybinds).flatMap(([id, binding]) => {
    if (ids.includes(id)) {
      const bad = keysIn(binding).find(isMalformed)
      return bad ? `"${bad}" is not a key, so keybinds.${id} is ignored. Write it like "x", "gx" or "ctrl+x".` : []
    }
    const meant = nearest(id, ids)
    return `Unknown command "${id}" in keybinds is ignored.${meant ? ` Did you mean "${meant}"?` : ""}`
  })
}
