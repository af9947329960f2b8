/**
 * After a compaction the host sends one checkpoint message: the summary, and the newest messages flattened to text.
 * It flattens that tail from storage at every request, past all hooks, and a server plugin can no longer read the
 * rows. So the tail is rewritten once, from the projection, and the result is kept as a recipe over the host's text.
 */
import { ANSWER_MARK, tagSuffix } from "../../../core/transcript/copy.ts"
import type { Call, Entry, UserEntry } from "../../../core/transcript/entry.ts"
import type { Message } from "../types.ts"

/** A stretch of the host's tail, or text of our own. Tool output is only ever the former, so none is stored. */
export type Piece = [start: number, end: number] | string

export type TailPatch = {
  /** Of the tail that it was made for. */
  length: number
  pieces: Piece[]
}

/** The host's limit on each result in the tail, in code points. */
const RESULT_LENGTH = 1250

/** A projection as it bears on a tail: without reminders, and without what is added again after a compaction. */
export const forTail = (projected: readonly Entry[]): Entry[] =>
  projected.filter((entry) => entry.kind !== "note" || entry.historic)

/** Whether a projection differs from what the host would flatten. */
export function hidesAnything(entries: readonly Entry[], projected: readonly Entry[]): boolean {
  const isEdited = (entry: Entry, index: number) =>
    entry.id !== entries[index]?.id ||
    (entry.kind === "user" && entry.cropped !== undefined) ||
    (entry.kind === "step" && entry.calls.some((call) => call.stub !== undefined))
  return projected.length !== entries.length || projected.some(isEdited)
}

/** The part of `projected` that stands for `entries` from the one with the id `keepID` on. */
export function projectedTail(entries: readonly Entry[], projected: readonly Entry[], keepID: string): Entry[] {
  const start = entries.findIndex((entry) => entry.id === keepID)
  const head = new Set(entries.slice(0, Math.max(start, 0)).map((entry) => entry.id))
  const afterHead = projected.findLastIndex((entry) => head.has(entry.id)) + 1
  return projected.slice(afterHead)
}

/** Writes `entries` the way the host does, pointing into `tail` wherever the text is there already. */
export function patchFor(tail: string, entries: readonly Entry[]): TailPatch {
  const pieces: Piece[] = []
  let cursor = 0
  const write = (text: string, start = tail.indexOf(text, cursor), end = start + text.length) => {
    const last = pieces.at(-1)
    if (start < 0) pieces.push(text)
    else if (typeof last === "object" && last[1] === start) last[1] = end
    else pieces.push([start, end])
    if (start >= 0) cursor = end
  }
  const separate = (gap: string) => {
    if (pieces.length > 0) write(gap, tail.startsWith(gap, cursor) ? cursor : -1)
  }
  for (const entry of entries) {
    for (const [index, { label, text, isOutput }] of linesOf(entry).entries()) {
      separate(index === 0 ? "\n\n" : "\n")
      const line = label + text
      if (tail.includes(line, cursor)) {
        if (entry.kind === "user") write(line, ...userSpan(tail, cursor, entry, line))
        else write(line)
      } else {
        // The host has written it in another way than we expect.
        const found = [text, text.split("\n", 1)[0] ?? ""].find((part) => tail.includes(part, cursor))
        write(label, -1)
        if (found === text || (isOutput && found)) write(found)
        else write(isOutput ? "[left out]" : text, -1)
      }
    }
  }
  return { length: tail.length, pieces }
}

interface TailLine {
  readonly label: string
  readonly text: string
  readonly isOutput?: boolean
}

function linesOf(entry: Entry): TailLine[] {
  if (entry.kind === "compaction") return []
  if (entry.kind === "step") {
    return [...(entry.text ? [{ label: "[Assistant]: ", text: entry.text }] : []), ...entry.calls.flatMap(callLines)]
  }
  if (entry.kind === "user" && !entry.cropped && entry.text.startsWith(`${entry.command}\n`)) {
    const output = entry.text.slice(`${entry.command}\n`.length)
    return [{ label: "[Shell]: ", text: `${entry.command}\n${shortened(output)}`, isOutput: true }]
  }
  const author = entry.kind === "user" ? entry.author : undefined
  const isOutput = entry.kind === "user" && !entry.cropped && (author === "tool" || author === "subagent")
  return [{ label: author === "user" ? "[User]: " : "[Synthetic context]: ", text: entry.text, isOutput }]
}

function callLines({ tool, script, input, status, output, stub, tag }: Call): TailLine[] {
  const call = { label: "[Assistant tool call]: ", text: `${script?.runner ?? tool}(${JSON.stringify(input)})` }
  if (status === "running") return [call]
  const label = status === "ok" ? "[Tool result]: " : "[Tool error]: "
  if (stub !== undefined) return [call, { label, text: stub + tagSuffix(tag) }]
  return [call, { label, text: status === "ok" ? shortened(output) : output, isOutput: true }]
}

function shortened(output: string): string {
  const head = [...output.slice(0, 2 * RESULT_LENGTH)].slice(0, RESULT_LENGTH).join("")
  return head.length < output.length ? `${head}\n[truncated]` : head
}

/** Takes in what the host writes around a user's words: activated skills before them, and file names after. */
function userSpan(tail: string, cursor: number, entry: UserEntry, line: string): [number, number] {
  const words = tail.indexOf(line, cursor)
  const skill = entry.instructions ? tail.indexOf("[Skill activated: ", cursor) : -1
  const ownSkill = skill >= 0 && skill < words && !tail.slice(skill, words).includes("\n[User]: ")
  let end = words + line.length
  while (tail.startsWith("\n[Attached ", end)) end = `${tail}\n`.indexOf("\n", end + 1)
  return [ownSkill ? skill : words, end]
}

export const applyPatch = (tail: string, { pieces }: TailPatch): string =>
  pieces.map((piece) => (typeof piece === "string" ? piece : tail.slice(...piece))).join("")

const LABEL = /(?:^|(?<=\n\n))(?=\[(?:User|Synthetic context|Assistant(?: tool call| reasoning)?)\]: )/
const COPY_START = /^\[(?:User|Synthetic context)\]: [◆◇]/
const COPY_END = /\n\[ctree e_\w+\]\s*$/

/** For a tail with no recipe, such as one made under V1: our own messages can still be told by their text. */
export function withoutCopies(tail: string): string {
  if (!tail.includes("[ctree")) return tail
  const isOurs = (block: string) =>
    block.startsWith(`[Synthetic context]: ${ANSWER_MARK}`) ||
    block.trimEnd() === `[User]: ${ANSWER_MARK}` ||
    (COPY_START.test(block) && COPY_END.test(block))
  // Migration parts a copy from its marker.
  const blocks = tail.replaceAll("\n\n[Synthetic context]: [ctree e_", "\n\n[ctree e_").split(LABEL)
  const kept = blocks.filter((block) => !isOurs(block))
  return kept.length === blocks.length ? tail : kept.join("").trimEnd()
}

/** The flattened tail in a checkpoint, or "" for any other message. */
export function tailOf(checkpoint: Pick<Message, "metadata">): string {
  const tail = checkpoint.metadata?.recent
  return typeof tail === "string" ? tail : ""
}

export function withTail(checkpoint: Message, tail: string): Message {
  const stored = tailOf(checkpoint)
  const content = checkpoint.content.map((part) => {
    const at = part.type === "text" ? part.text.lastIndexOf(stored) : -1
    if (part.type !== "text" || at < 0) return part
    return { ...part, text: part.text.slice(0, at) + tail + part.text.slice(at + stored.length) }
  })
  return { ...checkpoint, content, metadata: { ...checkpoint.metadata, recent: tail } }
}
