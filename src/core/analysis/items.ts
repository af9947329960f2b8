// The next request, thing by thing.

import { excerpt } from "../format.ts"
import { memoized } from "../memo.ts"
import type { Session } from "../session.ts"
import { mainArgument, projectPath } from "../transcript/call.ts"
import type { Call, StepEntry, UserEntry } from "../transcript/entry.ts"
import { partsOf, partTitle } from "../transcript/parts.ts"
import type { PromptParts } from "../transcript/session-info.ts"
import { entryTokens, replyTokens, resultTokens } from "../transcript/tokens.ts"
import { largestFirst, messageSource, noteSources, type Source, sumOf } from "./consumers.ts"

/** One thing in the request that has a row. Its tokens are its row's: an estimate that is not scaled to the gauge. */
export interface ContextItem extends Source {
  readonly key: string
  /** The name of the source that it is listed under. */
  readonly source: string
  /** The file that it shows or changes, from the project's folder. */
  readonly file?: string
}

export const GROUPINGS = ["source", "item", "file"] as const
export type Grouping = (typeof GROUPINGS)[number]

const NAME_CHARS = 120

/** Largest first. Stubs are left out. */
export const itemsIn = memoized((session: Session): readonly ContextItem[] => {
  const causes = noteSources(session)
  const items = session.sent.flatMap((entry): ContextItem[] => {
    if (entry.kind === "step") return stepItems(entry, session.directory)
    if (entry.kind === "user") return messageItems(session, entry)
    const [key, tokens] = [entry.key, entryTokens(entry)]
    if (entry.kind === "compaction") return [{ key, tokens, name: "compaction summary", source: "compaction summary" }]
    const source = causes(entry.id)
    return source === "stubs" || source === "notes"
      ? []
      : [{ key, tokens, name: excerpt(entry.text, NAME_CHARS), source }]
  })
  return largestFirst(items)
})

function stepItems(step: StepEntry, directory: string): ContextItem[] {
  const fileOf = ({ effect, paths: [path] }: Call) =>
    path !== undefined && (effect === "read" || effect === "write") ? projectPath(path, directory) : undefined
  const nameOf = (call: Call) => `${call.tool} ${fileOf(call) ?? mainArgument(call).slice(0, NAME_CHARS)}`
  const results = step.calls.flatMap((call): ContextItem[] => {
    if (call.stub !== undefined || call.cleared) return []
    const { key, tool: source } = call
    return [{ key, source, name: nameOf(call), file: fileOf(call), tokens: resultTokens(call), isTool: true }]
  })
  // What an edit wrote is in its input, and so in the model's own part of the step.
  const write = step.calls.find((call) => call.effect === "write")
  const call = write ?? step.calls[0]
  const own = {
    key: step.key,
    source: call ? "tool inputs" : "assistant text",
    name: call ? `step calling ${nameOf(call)}` : `reply: ${step.text.slice(0, NAME_CHARS)}`,
    file: write && fileOf(write),
    tokens: replyTokens(step),
  }
  return [own, ...results]
}

function messageItems({ windowIndex, directory }: Session, sent: UserEntry): ContextItem[] {
  const stored = windowIndex.entryOf(sent.key)
  const whole = partsOf(stored?.kind === "user" ? stored : sent).filter((part) =>
    part.kind === "attachment" ? !sent.cropped?.files.has(part.place) : !sent.cropped?.words,
  )
  const source = messageSource(sent)
  const parts = whole.map((part): ContextItem => {
    const file = part.kind === "attachment" ? projectPath(part.file.name, directory) : undefined
    return { key: part.key, source, name: partTitle(part), file, tokens: part.tokens }
  })
  if (whole[0]?.kind === "output") return parts
  const tokens = entryTokens(sent) - sumOf(parts)
  return [{ key: sent.key, source, name: `message: ${excerpt(sent.text, NAME_CHARS)}`, tokens }, ...parts]
}

/** The items of one file are one source, with them as its parts. Other items stay single. */
function byFile(items: readonly ContextItem[]): Source[] {
  const files = [...Map.groupBy(items, (item) => item.file ?? item).values()].flatMap((parts): Source[] => {
    const name = parts[0]?.file
    return name === undefined || parts.length === 1 ? parts : [{ name, tokens: sumOf(parts), parts }]
  })
  return largestFirst(files)
}

const bySource = memoized((session: Session, prompt: PromptParts | undefined): readonly Source[] => {
  const items = Map.groupBy(itemsIn(session), (item) => item.source)
  return session.consumers(prompt).map((source) => {
    const own = items.get(source.name)
    return own && !source.parts ? { ...source, parts: byFile(own) } : source
  })
})

export const filesIn = memoized((session: Session): readonly Source[] =>
  byFile(itemsIn(session).filter((item) => item.file !== undefined)),
)

/** Largest first, at every level. */
export function consumersBy(session: Session, grouping: Grouping, prompt: PromptParts | undefined): readonly Source[] {
  if (grouping === "source") return bySource(session, prompt)
  return grouping === "file" ? filesIn(session) : itemsIn(session)
}

/** The keys of the rows that a line of the consumers stands for. */
export const keysUnder = (source: Source): string[] =>
  source.key ? [source.key] : (source.parts ?? []).flatMap(keysUnder)
