import { stripVTControlCharacters } from "node:util"
/** `812`, `4.7k`, `200k`, `1M`. */
export function formatTokens(tokens: number): string {
  const size = Math.abs(Math.round(tokens))
  if (size < 1000) return String(Math.round(tokens))
  const [scaled, unit] = size < 999_500 ? [tokens / 1000, "k"] : [tokens / 1_000_000, "M"]
  return `${Number(scaled.toFixed(Math.abs(scaled) < 100 ? 1 : 0))}${unit}`
}

/** `812 B`, `4.7 kB`, `12 MB`. */
export const formatBytes = (bytes: number): string => formatTokens(bytes).replace(/([kM]?)$/, " $1B")

export function formatMoney(dollars: number): string {
  const size = Math.abs(dollars)
  return `${dollars < 0 ? "−" : ""}$${size.toFixed(size > 0 && size < 0.01 ? 4 : 2)}`
}

export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : nouns}`

/** The start of a text on one line, at most `length` characters, for a model or a message. Screens measure cells. */
export function excerpt(text: string, length: number): string {
  const line = text
    .slice(0, length * 8)
    .replace(/\s+/g, " ")
    .trim()
  return (line.length > length ? `${line.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : line).toWellFormed()
}

/** As `excerpt`, for a call's argument: a path says most at its end, and a command at its start. */
export function argumentExcerpt(argument: string, length: number): string {
  const isLongPath = argument.length > length && !/\s/.test(argument)
  return excerpt(isLongPath ? `…${argument.slice(1 - length)}` : argument, length)
}

/** `a, b, c and 4 more`. */
export function listSome(items: readonly string[], most: number): string {
  const shown = items.slice(0, most).join(", ")
  return items.length > most ? `${shown} and ${items.length - most} more` : shown
}

/** The first rows, and one that counts the rest, as in `and 4 more`. */
export const someRows = (rows: readonly string[], most: number, rest = "more"): string[] =>
  rows.length > most ? [...rows.slice(0, most), `and ${rows.length - most} ${rest}`] : [...rows]

/** Two texts on lines of their own, leaving out one that is empty. */
export const joined = (text: string, more: string): string => (text && more ? `${text}\n${more}` : text || more)

const two = (number: number) => String(number).padStart(2, "0")

/** Local time, as `2026-09-01 15:20:37`. Written out because the first use of `Intl` would stall a key press. */
export function formatTime(time: number): string {
  const date = new Date(time)
  const day = [date.getFullYear(), date.getMonth() + 1, date.getDate()].map(two).join("-")
  return `${day} ${[date.getHours(), date.getMinutes(), date.getSeconds()].map(two).join(":")}`
}

/** Without the seconds. */
export const formatMinute = (time: number): string => formatTime(time).slice(0, 16)

const CONTROLS_AND_BIDI = /(?!\n)[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu

/** Outside text made safe for a screen: no escapes, control characters or bidi overrides. Line breaks stay. */
export const cleanText = (text: string): string =>
  stripVTControlCharacters(text)
    .replace(/\r\n?/g, "\n")
    .replaceAll("\t", "  ")
    .replace(CONTROLS_AND_BIDI, "")
    .toWellFormed()

/** As JSON, in which all that a screen would act on or drop is escaped. */
export const escapedJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(
    CONTROLS_AND_BIDI,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  )

export const cleanLine = (text: string): string => cleanText(text).replace(/\s+/g, " ").trim()

const UNITS = [
  ["d", 86_400_000],
  ["h", 3_600_000],
  ["m", 60_000],
  ["s", 1000],
] as const

/** `21ms`, `1.2s`, `14m`, `3h`. */
export function formatDuration(ms: number): string {
  const [name, size] = UNITS.find(([, size]) => ms >= size) ?? ["ms", 1]
  const count = Math.max(0, ms) / size
  return `${Number(count.toFixed(count < 10 && size > 1 ? 1 : 0))}${name}`
}

export const withGlyph = (text: string, glyph: string | undefined): string => (glyph ? `${glyph} ${text}` : text)

type Absent = false | undefined | null | 0

const joining =
  (gap: string) =>
  (...parts: readonly (string | Absent)[]): string =>
    parts.filter(Boolean).join(gap)

// Each joins the parts that apply.
export const dotted = joining(" · ")
export const sentences = joining(" ")
export const textLines = joining("\n")
export const paragraphs = joining("\n\n")
