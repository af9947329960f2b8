import type { Call, Entry, UserEntry } from "./entry.ts"
import { textTokens } from "./tokens.ts"

const cut = (text: string, most: number) =>
  text.length > most ? `${text.slice(0, most).toWellFormed()}… [${text.length - most} more characters]` : text

const attached = ({ attachments }: Pick<Call, "attachments">, most: number) =>
  attachments
    .map((file) => (file.kind === "text" ? `\n[Attached: ${file.name}]\n${cut(file.text, most)}` : " [image]"))
    .join("")
const tag = (number: number | undefined) => (number === undefined ? "" : ` [m${number}]`)

export const resultText = (call: Call): string => call.stub ?? call.output + attached(call, Number.POSITIVE_INFINITY)

/** A message's words, and each attached text cut at `most`. */
export const promptText = (entry: UserEntry, most = Number.POSITIVE_INFINITY): string =>
  entry.text + attached(entry, most)

const SPEAKERS = { user: "User", tool: "Command output", subagent: "Subagent", host: "OpenCode", plugin: "A plugin" }

/** A message as plain text for a model to read, without reasoning. A tool's input and result are cut at `toolChars`. */
export function entryText(entry: Entry, toolChars = Number.POSITIVE_INFINITY): string {
  if (entry.kind === "user") return `${SPEAKERS[entry.author]}${tag(entry.tag)}: ${promptText(entry, toolChars)}`
  if (entry.kind === "compaction") return entry.done ? `Summary of the conversation so far: ${entry.summary}` : ""
  if (entry.kind !== "step") return entry.text
  const calls = entry.calls.map((call) => {
    const input = cut(JSON.stringify(call.input) ?? "", toolChars)
    return `Call: ${call.tool} ${input}\n${call.status === "error" ? "Error" : "Result"}${tag(call.tag)}: ${cut(resultText(call), toolChars)}`
  })
  return [...(entry.text.trim() ? [`Assistant: ${entry.text}`] : []), ...calls].join("\n")
}

/** The newest messages that fit in `tokens`, oldest first, with a line that says how many did not. */
export function fittedText(entries: readonly Entry[], tokens: number, toolChars: number): string {
  const texts: string[] = []
  let left = tokens
  for (const [index, entry] of [...entries.entries()].reverse()) {
    const text = entryText(entry, toolChars)
    if (textTokens(text) > left) {
      if (texts.length === 0) texts.push(cut(text, left * 3))
      texts.push(`[${index + 1} earlier messages did not fit, in whole or in part.]`)
      break
    }
    left -= textTokens(text) + 1
    if (text) texts.push(text)
  }
  return texts.reverse().join("\n\n")
}
