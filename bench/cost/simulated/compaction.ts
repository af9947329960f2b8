/** When V2 2.2.5 compacts, and what it keeps, as seen in its requests. */
import type { Model } from "../../../harness/provider/models.ts"
import { tokensOf } from "../../../harness/provider/prompt.ts"
import type { V2Content, V2Message } from "../../../harness/sessions/formats.ts"
import { sum } from "../../table.ts"
import { textOf } from "../script.ts"

const FULL_SHARE = 0.85
const TAIL_TOKENS = 15_000
const RESULT_CHARS = 1250
const LONGEST_SUMMARY = 16_000

/** Stands for V2's request for a summary, which is this long. */
export const SUMMARY_REQUEST = "Summarise. ".repeat(248)

export const isFull = (rows: readonly V2Message[], { context }: Model): boolean => sizeOf(rows) >= context * FULL_SHARE

/** The summariser gets the tail too, unless that leaves no room for its answer. */
export const fitsSummariser = (rows: readonly V2Message[], { context, output }: Model): boolean =>
  sizeOf(rows) + tokensOf(SUMMARY_REQUEST) <= context - Math.min(output, LONGEST_SUMMARY)

/** V2 goes by the last reported usage, and its own estimate of what has come since. */
function sizeOf(rows: readonly V2Message[]): number {
  const at = rows.findLastIndex(({ type }) => type === "assistant")
  const { tokens, content = [] } = rows[at] ?? {}
  if (!tokens) return 0
  const since = [...content.map(outputOf), ...rows.slice(at + 1).map(({ text = "" }) => text)]
  const reported = tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write
  return reported + sum(since.map(tokensOf))
}

/** The newest 15k tokens as text, from the start of a turn. If that is all there is, the last turn or nothing. */
export function tailOf(rows: readonly V2Message[]): { keepID?: string; recent: string } {
  const said = rows.filter(({ type }) => type === "user" || type === "assistant")
  const texts = said.map(flatten)
  let start = said.length
  for (let tokens = 0; start > 0; start--) {
    tokens += tokensOf(texts[start - 1] ?? "")
    if (tokens > TAIL_TOKENS) break
  }
  const turnAt = (index: number) => said.findLastIndex(({ type }, at) => type === "user" && at <= index)
  const from = [turnAt(start), turnAt(said.length)].find((index) => index > 0) ?? said.length
  return { keepID: said[from]?.id, recent: texts.slice(from).join("\n\n") }
}

export function checkpointText({ summary, metadata }: V2Message): string {
  const { recent } = metadata as { recent: string }
  const tail = recent && `\n\n<recent-context>\n${recent}\n</recent-context>`
  return `<conversation-checkpoint>\n<summary>\n${summary}\n</summary>${tail}\n</conversation-checkpoint>`
}

function outputOf(part: V2Content): string {
  return part.type === "tool" ? (part.state.error?.message ?? textOf(part.state.content ?? [])) : ""
}

function flatten({ type, text, content = [] }: V2Message): string {
  if (type === "user") return `[User]: ${text}`
  const lines = content.flatMap((part) => {
    if (part.type !== "tool") return part.type === "text" ? `[Assistant]: ${part.text}` : []
    const call = `[Assistant tool call]: ${part.name}(${JSON.stringify(part.state.input)})`
    const output = outputOf(part)
    if (part.state.error) return [call, `[Tool error]: ${output}`]
    const head = [...output.slice(0, 2 * RESULT_CHARS)].slice(0, RESULT_CHARS).join("")
    return [call, `[Tool result]: ${head}${head.length < output.length ? "\n[truncated]" : ""}`]
  })
  return lines.join("\n")
}
