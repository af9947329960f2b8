const NAMED: Record<string, string> = {
  enter: "\r",
  // The unambiguous form: a bare ESC followed by a letter would be read as alt and that letter.
  escape: "\x1b[27u",
  tab: "\t",
  "shift+tab": "\x1b[Z",
  space: " ",
  backspace: "\x7f",
  delete: "\x1b[3~",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  home: "\x1b[H",
  end: "\x1b[F",
  pageup: "\x1b[5~",
  pagedown: "\x1b[6~",
}

/** The bytes that a terminal sends for a key: one character, a name such as `enter`, or `ctrl+q`, `alt+x`, `shift+g`. */
export function encodeKey(key: string): string {
  const named = NAMED[key]
  if (named) return named
  if ([...key].length === 1) return key
  const [, modifier, letter = ""] = /^(ctrl|alt|shift)\+(.)$/.exec(key) ?? []
  if (modifier === "ctrl") return String.fromCharCode(letter.charCodeAt(0) & 0x1f)
  if (modifier === "alt") return `\x1b${letter}`
  if (modifier === "shift") return letter.toUpperCase()
  throw new Error(`Unknown key "${key}". Press a sequence as separate keys, such as press("g", "g").`)
}

const BUTTONS = { left: 0, up: 64, down: 65 }

/** A mouse report for a cell counted from 0: a click, or one notch of the wheel. */
export function encodeMouse(button: keyof typeof BUTTONS, x: number, y: number): string {
  const report = `\x1b[<${BUTTONS[button]};${x + 1};${y + 1}`
  return button === "left" ? `${report}M${report}m` : `${report}M`
}
