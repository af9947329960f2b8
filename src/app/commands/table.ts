import type { Options } from "../options.ts"
import { nearest } from "../spelling.ts"
import { ACTION_COMMANDS } from "./actions.ts"
import type { Command } from "./command.ts"
import { SCREEN_COMMANDS } from "./screen-keys.ts"

const COMMANDS: readonly Command[] = [...ACTION_COMMANDS, ...SCREEN_COMMANDS]

/** Every command, with the user's keys. A key that the user gives to one command is taken from any other. */
export function commandTable(keybinds: Options["keybinds"]): readonly Command[] {
  const chosen = new Map(Object.entries(keybinds).map(([id, keys]) => [id, keysIn(keys)]))
  const taken = COMMANDS.flatMap((command) => (command.globalKeys ? [] : (chosen.get(command.id) ?? [])))
  return COMMANDS.map((command) => {
    const keys = chosen.get(command.id)
    if (command.globalKeys) return { ...command, globalKeys: keys ?? command.globalKeys }
    return { ...command, keys: keys ?? command.keys?.filter((key) => !taken.includes(key)) }
  })
}

/** The hosts ignore letter case, so `G` has to be spelt `shift+g`. */
function keysIn(binding: string | string[] | false): string[] {
  const keys = binding === false ? [] : [binding].flat().flatMap((key) => key.split(/(?<=[^+\s]),/))
  const spelt = keys.map((key) =>
    key
      .trim()
      .replace(/\s*\+\s*/g, "+")
      .replace(/^([gz]?)([A-Z])$/, "$1shift+$2")
      .toLowerCase(),
  )
  return spelt.filter((key) => key !== "" && key !== "none")
}

export function keybindProblems(keybinds: Options["keybinds"]): string[] {
  const ids = COMMANDS.map((command) => command.id)
  const unknown = Object.keys(keybinds).filter((id) => !ids.includes(id))
  return unknown.map((id) => {
    const meant = nearest(id, ids)
    return `Unknown command "${id}" in keybinds is ignored.${meant ? ` Did you mean "${meant}"?` : ""}`
  })
}
