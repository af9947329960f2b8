import type { Options } from "../../core/index.ts"
import { didYouMean, quoted } from "../spelling.ts"
import { ACTION_COMMANDS, type Command } from "./actions.ts"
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
    return `Unknown command "${id}" in keybinds is ignored.${didYouMean(id, ids, quoted)}`
  })
}

const MODIFIER = /(?:ctrl|control|shift|meta|alt|option|super|hyper)\+/
const NAMED = /return|escape|tab|space|backspace|delete|insert|up|down|left|right|home|end|pageup|pagedown|f\d\d?/
const STROKE = new RegExp(`<\\w+>|(?:${MODIFIER.source})*(?:${NAMED.source}|.)`, "gu")

/** `zshift+r` is `z` and then `shift+r`. */
const strokesOf = (key: string): string[] => key.match(STROKE) ?? []

/** The keys of one binding in the hosts' spelling. They ignore letter case, so `G` has to be `shift+g`. */
export function keysIn(binding: string | string[] | false): string[] {
  const keys = binding === false ? [] : [binding].flat().flatMap((key) => key.split(/(?<=[^+\s]),/))
  const spelt = keys.map((key) =>
    key
      .trim()
      .replace(/\s*\+\s*/g, "+")
      .replace(/^([gz]?)([A-Z])$/, "$1shift+$2")
      .toLowerCase()
      .replace(/\benter$/, "return")
      .replace(/\besc$/, "escape"),
  )
  return spelt.filter((key) => key !== "" && key !== "none")
}

/** As in `ctrl+` or `cmd+k`: a plus sign that follows no modifier, or that no key follows. */
export const isMalformed = (key: string): boolean => key.includes("+", 1) && strokesOf(key).includes("+")

/** The same key, or one that begins the other, as `g` does `gg`. A keymap cannot hold both. */
export function clash(one: string, other: string): boolean {
  const others = strokesOf(other)
  return strokesOf(one).every((stroke, place) => place >= others.length || stroke === others[place])
}
