import { parseArgs } from "node:util"
import { parseArgsStringToArgv } from "string-argv"
import { cleanLine, excerpt } from "../../core/index.ts"
import { withinLimit } from "../errors.ts"
import { didYouMean } from "../spelling.ts"

/** A bad argument. Whoever runs the command adds its usage line. */
export class BadArguments extends Error {}

type Flags = Record<string, { readonly type: "string" | "boolean"; readonly multiple?: boolean }>

export const SWITCH = { type: "boolean" } as const
export const VALUE = { type: "string" } as const

/** Undoes what keyboards and word processors do to quotes, and to the dashes before a flag. */
const plain = (text: string) =>
  text
    .replace(/[“”„]/g, '"')
    .replace(/(^|\s)‘(.*?)’(?=\s|$)/g, "$1'$2'")
    .replace(/(^|\s)[—–]-?(?=[a-z])/gi, "$1--")

/** Stands in for an apostrophe inside a word, which the splitter would take for a quote. */
const APOSTROPHE = "\ufdd0"

export const words = (text: string): string[] =>
  parseArgsStringToArgv(plain(text).replace(/(?<=[\p{L}\d])'(?=\p{L})/gu, APOSTROPHE)).map((word) =>
    word.replaceAll(APOSTROPHE, "'"),
  )

/** Free text as typed, less one pair of quotes around all of it. */
export const freeText = (text: string): string =>
  text
    .trim()
    .replace(/^(?:"([^"]*)"|'([^']*)'|“([^”]*)”)$/s, "$1$2$3")
    .trim()

/** Flags in any letter case, and the words between them. */
export function parseFlags<const Known extends Flags>(text: string, options: Known) {
  const args = words(text).map((word) =>
    word.replace(/^(--[^=]+)(?:=(.*))?$/s, (_, flag: string, value?: string) =>
      value === undefined ? flag.toLowerCase() : `${flag.toLowerCase()}=${freeText(value)}`,
    ),
  )
  for (const token of parseArgs({ args, options, strict: false, tokens: true }).tokens) {
    if (token.kind !== "option") continue
    const flag = Object.hasOwn(options, token.name) ? options[token.name] : undefined
    if (!flag) {
      const typed = args[token.index] ?? token.rawName
      const hint = didYouMean(typed.replace(/^-+|=.*/g, ""), Object.keys(options), (name) => `--${name}`)
      throw new BadArguments(`Unknown flag ${excerpt(typed, 40)}.${hint}`)
    }
    const hasValue = token.value !== undefined && (token.inlineValue || !token.value.startsWith("-"))
    if (hasValue !== (flag.type === "string"))
      throw new BadArguments(`${token.rawName} ${hasValue ? "takes no" : "needs a"} value.`)
  }
  return parseArgs({ args, options, allowPositionals: true })
}

/** Flags at the start, then free text, in which quotes and dashes are just text. */
export function flagsThenText<const Known extends Flags>(text: string, options: Known) {
  const valued = Object.keys(options).filter((name) => options[name]?.type === "string")
  const withValue = valued.map((name) => String.raw`${name}(?:=|\s+)(?:"[^"]*"|\S+)|`).join("")
  const [flags = ""] = new RegExp(String.raw`^(?:\s*(?:--|[—–])(?:${withValue}[a-z][\w=-]*))*`, "i").exec(text) ?? []
  return { values: parseFlags(flags, options).values, text: freeText(text.slice(flags.length)) }
}

export function noArguments(extra: readonly string[]): void {
  if (extra[0] !== undefined) throw new BadArguments(`Unexpected "${excerpt(extra[0], 40)}".`)
}

/** A branch's name as the user typed it. */
export function branchName(typed: string): string {
  const name = cleanLine(withinLimit(typed, "name"))
  if (name === "") throw new BadArguments("The name is blank.")
  return name
}
