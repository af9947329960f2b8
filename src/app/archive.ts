// Our copy of what is hidden or must outlive a compaction, for a host that does not give old messages back.

import * as z from "zod/mini"
import { BARE_STEP, type Call, EFFECTS, type Entry, entryKey, type Key, KeySchema } from "../core/index.ts"

const attachments = z.readonly(
  z.array(
    z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("text"), name: z.string(), text: z.string() }),
      z.object({ kind: z.literal("media"), name: z.string(), mime: z.string(), url: z.string() }),
    ]),
  ),
)

const common = { v: z.literal(1), key: KeySchema, text: z.string() }
const given = { tag: z.optional(z.number()), attachments, instructions: z.optional(z.string()) }

export const ArchivedSchema = z.discriminatedUnion("kind", [
  z.object({
    ...common,
    ...given,
    kind: z.literal("message"),
    author: z.enum(["user", "tool", "subagent", "host", "plugin"]),
  }),
  z.object({ ...common, kind: z.literal("reply"), reasoning: z.string() }),
  z.object({
    ...common,
    ...given,
    kind: z.literal("result"),
    tool: z.string(),
    effect: z.enum(EFFECTS),
    paths: z.readonly(z.array(z.string())),
    input: z.unknown(),
    failed: z.boolean(),
  }),
])

/** A message, the model's words in a step, or one call with its result. */
export type Archived = z.infer<typeof ArchivedSchema>

/** The items of each tree, by key. Sessions that share a message share its item. */
export interface ArchiveStore {
  /** `owner` names the host's database, and `session` one that holds these messages. Items already there stay. */
  save(tree: string, owner: string, session: string, items: readonly Archived[]): void
  /** Leaves out what is missing. */
  read(tree: string, keys: readonly Key[]): Archived[]
  trees(owner: string): string[]
  /** The sessions that have saved items. */
  savers(tree: string): string[]
  /** Each item's key, with the session that saved it. */
  list(tree: string): { key: Key; session: string }[]
  remove(tree: string, keys?: readonly Key[]): void
  size(): { path: string; items: number; bytes: number }
}

export function itemsOf(entries: readonly Entry[], keys: ReadonlySet<Key>): Archived[] {
  const items = entries.flatMap((entry): Archived[] => {
    if (entry.kind === "user") {
      const { key, text, tag, author, attachments, instructions } = entry
      return [{ v: 1, kind: "message", key, text, tag, author, attachments, instructions }]
    }
    if (entry.kind !== "step") return []
    const reply = { v: 1, kind: "reply", key: entry.key, text: entry.text, reasoning: entry.reasoning } as const
    return [reply, ...entry.calls.map(resultItem)]
  })
  return items.filter(({ key }) => keys.has(key))
}

function resultItem(call: Call): Archived {
  const { key, output: text, tag, tool, effect, paths, input, attachments, instructions } = call
  const failed = call.status === "error"
  return { v: 1, kind: "result", key, text, tag, tool, effect, paths, input, failed, attachments, instructions }
}

/** For items in the order of their session. A step has only the calls and the words that were archived. */
export function entriesOf(items: readonly Archived[]): Entry[] {
  return [...Map.groupBy(items, ({ key }) => entryKey(key))].map(([key, parts]): Entry => {
    const base = { key, id: key, created: Number.parseInt(key, 10) }
    const [first] = parts
    if (first?.kind === "message") return { ...first, ...base, kind: "user" }
    const calls = parts.flatMap((item): Call[] => {
      if (item.kind !== "result") return []
      return [{ ...item, id: item.key, output: item.text, status: item.failed ? "error" : "ok" }]
    })
    const { text = "", reasoning = "" } = parts.find((item) => item.kind === "reply") ?? {}
    return { ...base, ...BARE_STEP, text, reasoning, calls }
  })
}
