// The bulk that a message in the user's role can carry: pasted text, attached files, or the output of `!command`.
import { excerpt } from "../format.ts"
import { memoized } from "../memo.ts"
import { fileName } from "./call.ts"
import type { Attachment, UserEntry } from "./entry.ts"
import { countBelow, type Key } from "./key.ts"
import { attachedTokens, textTokens } from "./tokens.ts"

/** Offsets into a message's text. `end` is not included. */
export interface Stretch {
  readonly start: number
  readonly end: number
}

/** Something in a message that can be cropped alone. */
export type MessagePart = { readonly key: Key; readonly entry: UserEntry; readonly tokens: number } & (
  | { readonly kind: "paste" | "output"; readonly stretch: Stretch }
  | { readonly kind: "attachment"; readonly place: number; readonly file: Attachment }
)

/** Characters from which a prompt is taken to hold a paste. */
const LONG_PROMPT = 2000
/** Characters at each end of a long prompt that may be the user's own paragraphs. */
const OWN_WORDS = 600
/** A longer line counts as several, so that minified text can be parted too. */
const LONGEST_LINE = 200

export const pasteKey = (message: Key): Key => `${message}.text`

export const attachmentKey = (message: Key, place: number): Key => `${message}.${place}`

/** A skill, or what another plugin added, travels as an attachment too. */
export const isInstruction = ({ instructions }: UserEntry, file: Attachment): boolean =>
  file.kind === "text" && file.text !== "" && instructions?.includes(file.text) === true

/** An output is its whole message, and has that message's key. */
export const partsOf = memoized((entry: UserEntry): readonly MessagePart[] => {
  const { key, text, author } = entry
  if (author === "tool" || author === "subagent")
    return [{ kind: "output", key, entry, stretch: { start: 0, end: text.length }, tokens: textTokens(text) }]
  if (author !== "user") return []
  const files = entry.attachments.flatMap((file, place): MessagePart[] => {
    const tokens = attachedTokens({ attachments: [file] })
    return isInstruction(entry, file)
      ? []
      : [{ kind: "attachment", key: attachmentKey(key, place), entry, place, file, tokens }]
  })
  return text.length >= LONG_PROMPT ? [pasteOf(entry, likelyPaste(text)), ...files] : files
})

export const pasteOf = (entry: UserEntry, stretch: Stretch): MessagePart => ({
  kind: "paste",
  key: pasteKey(entry.key),
  entry,
  stretch,
  tokens: textTokens(entry.text.slice(stretch.start, stretch.end)),
})

export function partText(part: MessagePart): string {
  if (part.kind !== "attachment") return part.entry.text.slice(part.stretch.start, part.stretch.end)
  return part.file.kind === "text" ? part.file.text : `(${part.file.mime})`
}

/** Quotes nothing of what a crop of it would hide. */
export function partTitle(part: MessagePart): string {
  if (part.kind === "attachment") return `attached ${excerpt(fileName(part.file.name), 60)}`
  const { author, text, command } = part.entry
  if (part.kind === "output")
    return author === "subagent" ? "a subagent's report" : command ? `!${excerpt(command, 60)}` : "command output"
  const { first, last } = linesIn(lineStarts(text), part.stretch)
  return `pasted text, lines ${first + 1}–${last + 1}`
}

/** The offset of each line. */
export function lineStarts(text: string): number[] {
  const starts: number[] = []
  for (let at = 0, lineEnd = 0; at < text.length;) {
    starts.push(at)
    if (lineEnd <= at) lineEnd = text.indexOf("\n", at) + 1 || text.length
    at = Math.min(lineEnd, at + LONGEST_LINE)
    // Never between the halves of one character.
    if ((text.codePointAt(at - 1) ?? 0) > 0xffff) at++
  }
  return starts
}

/** The lines, from 0, in which a stretch starts and ends. */
export const linesIn = (starts: readonly number[], { start, end }: Stretch) => ({
  first: countBelow(starts, start + 1) - 1,
  last: countBelow(starts, end) - 1,
})

export const stretchOf = (text: string, starts: readonly number[], first: number, last: number): Stretch => ({
  start: starts[first] ?? 0,
  end: starts[last + 1] ?? text.length,
})

/**
 * The hosts do not mark pastes. It is the inside of a code fence that holds most of the text, or else all but the
 * short paragraphs at both ends. Without such paragraphs the first and last lines stay, since a question often shares
 * its line with the paste.
 */
function likelyPaste(text: string): Stretch {
  const fences = [...text.matchAll(/^ {0,3}```.*\r?\n?/gm)]
  for (let place = 1; place < fences.length; place += 2) {
    const [opening, closing] = [fences[place - 1], fences[place]]
    const inside = { start: (opening?.index ?? 0) + (opening?.[0].length ?? 0), end: closing?.index ?? 0 }
    if (inside.end - inside.start > text.length / 2) return inside
  }
  const starts = lineStarts(text.trimEnd())
  const breaks = [...text.trimEnd().matchAll(/\n\s*\n/g)]
  const lead = breaks.findLast((found) => found.index + found[0].length <= OWN_WORDS)
  const close = breaks.find(({ index }) => index >= text.length - OWN_WORDS)
  const start = lead ? lead.index + lead[0].length : (starts[1] ?? 0)
  return { start, end: Math.max(start + 1, close ? close.index + 1 : (starts.at(-1) ?? 0)) }
}
