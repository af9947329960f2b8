import { BadArguments, freeText, parseFlags, SWITCH } from "../commands/arguments.ts"
import { withinLimit } from "../errors.ts"

/** The arguments of `merge --record`. */
export interface OwnRecord {
  readonly text: string
  readonly files?: boolean
  readonly apply?: boolean
  readonly tournament?: boolean
  readonly trunk?: boolean
}

const FLAGS = { record: SWITCH, files: SWITCH, apply: SWITCH, tournament: SWITCH, trunk: SWITCH }
const FLAG = /^(?:--|[—–])[a-z][a-z-]*$/i

/** `undefined` without `--record`. Flags go before or after the text, in which quotes and dashes are just text. */
export function ownRecord(args: string): OwnRecord | undefined {
  // Words and the spaces between them, so that the text keeps its line breaks.
  const pieces = args
    .trim()
    .replace(/(--record)=/i, "$1 ")
    .split(/(\s+)/)
  const isText = (piece: string) => piece.trim() !== "" && !FLAG.test(piece)
  const start = pieces.some(isText) ? pieces.findIndex(isText) : pieces.length
  const end = Math.max(start, pieces.findLastIndex(isText) + 1)
  const before = pieces.slice(0, start)
  if (!before.some((piece) => /^\W+record$/i.test(piece))) return undefined
  const { values } = parseFlags([...before, ...pieces.slice(end)].join(" "), FLAGS)
  const text = withinLimit(freeText(pieces.slice(start, end).join("")), "record")
  if (text === "") throw new BadArguments("--record needs the text of the record.")
  return { ...values, text }
}
