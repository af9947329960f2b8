import { posix } from "node:path"
import { messageText } from "../../harness/provider/prompt.ts"
import type { Prompt } from "../../harness/provider/types.ts"
import type { RecordedCall } from "./script.ts"

/** A shorter line, such as `}` or `return nil`, is everywhere, and a model needs no file to write it. */
const SHORTEST_LINE = 12
const WRITING_TOOLS = new Set(["edit", "multiedit", "write", "patch", "apply_patch"])

/** Lines of a file that a call quotes or writes. */
interface Passage {
  readonly path: string
  readonly quoted: string
  readonly written: string
}

/** Text that the model was shown or wrote, and the call that would show it again. */
interface Source {
  readonly path: string | undefined
  readonly text: string
  readonly look: RecordedCall
}

/** Knows which earlier call showed each line that an edit quotes. */
export class Quotes {
  private readonly sources: Source[] = []

  add(calls: readonly RecordedCall[]): void {
    for (const call of calls) {
      if (call.result.failed) continue
      if (WRITING_TOOLS.has(call.name)) this.sources.push(...passagesOf(call).map(readBack))
      else this.sources.push({ path: pathOf(call), text: call.result.text, look: call })
    }
  }

  quotesShownLines(call: RecordedCall): boolean {
    return quotedLines(call).some(({ line }) => this.sources.some(({ text }) => text.includes(line)))
  }

  /** The edits that quote a line which was shown once and is nowhere in the request, and the calls that show them. */
  lacking(calls: readonly RecordedCall[], request: Prompt): { edits: RecordedCall[]; looks: RecordedCall[] } {
    const sent = calls.length > 0 ? request.messages.map(messageText) : []
    const chosen: Source[] = []
    const edits = calls.filter((call) => {
      const found = quotedLines(call).flatMap(({ path, line }) => {
        // The input of a call is sent as JSON.
        const escaped = JSON.stringify(line).slice(1, -1)
        if (sent.findLast((text) => text.includes(line) || (escaped !== line && text.includes(escaped)))) return []
        const source = chosen.find(({ text }) => text.includes(line)) ?? this.newestWith(line, path)
        if (source && !chosen.includes(source)) chosen.push(source)
        return source ?? []
      })
      return found.length > 0
    })
    return { edits, looks: chosen.map(({ look }) => look) }
  }

  private newestWith(line: string, file: string): Source | undefined {
    const having = this.sources.filter(({ text }) => text.includes(line))
    return having.findLast(({ path }) => path && isSameFile(path, file)) ?? having.at(-1)
  }
}

/** An edit cannot be made twice, so what it wrote is seen again by a read of just those lines. */
function readBack({ path, written }: Passage): Source {
  const lines = written.split("\n")
  const result = { text: lines.map((line, index) => `${index + 1}: ${line}`).join("\n"), failed: false }
  return { path, text: written, look: { id: "", name: "read", input: { filePath: path, limit: lines.length }, result } }
}

function quotedLines(call: RecordedCall): { path: string; line: string }[] {
  return passagesOf(call).flatMap(({ path, quoted }) =>
    quoted.split("\n").flatMap((line) => (line.trim().length < SHORTEST_LINE ? [] : { path, line: line.trim() })),
  )
}

const textIn = (value: unknown): string => (typeof value === "string" ? value : "")

const pathOf = ({ input }: RecordedCall): string | undefined => textIn(input.filePath ?? input.path) || undefined

function passagesOf(call: RecordedCall): Passage[] {
  if (!WRITING_TOOLS.has(call.name)) return []
  const { input } = call
  if (input.patchText) return patchPassages(textIn(input.patchText))
  const changes: Record<string, unknown>[] = Array.isArray(input.edits) ? input.edits : [input]
  return changes.map(({ oldString, newString, content }) => ({
    path: pathOf(call) ?? "",
    quoted: textIn(oldString),
    written: textIn(newString ?? content),
  }))
}

function patchPassages(patch: string): Passage[] {
  const files = patch.split(/^\*\*\* (?:Add|Update|Delete) File: /m).slice(1)
  return files.map((file) => {
    const [path = "", ...lines] = file.split("\n")
    const marked = (marks: RegExp) => lines.flatMap((line) => (marks.test(line) ? line.slice(1) : [])).join("\n")
    return { path: path.trim(), quoted: marked(/^[ -]/), written: marked(/^[ +]/) }
  })
}

/** A patch names a file from the project's folder, and a read usually in full. */
function isSameFile(...paths: [string, string]): boolean {
  const [a = "", b = ""] = paths.map((path) => posix.normalize(`/${path.replaceAll("\\", "/")}`))
  return a.endsWith(b) || b.endsWith(a)
}
