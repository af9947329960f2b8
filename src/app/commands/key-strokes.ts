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
