// A plugin that is loaded before us may have changed the request. Keys and ids come from storage, so they do not move.

import { joined } from "../../core/format.ts"
import type { Call, Entry } from "../../core/transcript/entry.ts"
import { callFinder, type Located } from "./weave.ts"

/**
 * What another plugin has added to a message or a result becomes an instruction, and so outlives what we hide.
 * `read` translates the messages of one entry as they stand in the request.
 */
export function withNeighboursChanges<Message>(
  messages: readonly Message[],
  located: Located,
  read: (messages: readonly Message[]) => Entry | undefined,
): Located {
  const owners = [...located.owners]
  const places = Map.groupBy(owners.keys(), (at) => owners[at])
  const entries = located.entries.map((entry, index) => {
    let own = places.get(index) ?? []
    if (entry.kind === "user" && own.length > 1) {
      // A plugin may make its message by copying one of the user's, id and all.
      const isOriginal = (at: number) =>
        textsOf(read([messages[at] as Message])).some((text) =>
          textsOf(entry).some((stored) => stored && text.includes(stored)),
        )
      if (own.some(isOriginal)) for (const at of own) if (!isOriginal(at)) owners[at] = -1
      own = own.filter((at) => owners[at] === index)
    }
    const seen = own.length > 0 ? read(own.map((at) => messages[at] as Message)) : undefined
    if (entry.kind === "step" && seen?.kind === "step") {
      const find = callFinder(seen.calls)
      return { ...entry, calls: entry.calls.map((call) => asSeen(call, find(call.id))) }
    }
    if (entry.kind !== "user" || entry.author !== "user" || seen?.kind !== "user") return entry
    const stored = [entry.instructions ?? "", ...textsOf(entry)]
    const whole = seen.text.includes(seen.instructions ?? "") ? seen.text : joined(seen.text, seen.instructions ?? "")
    const added = whole.includes(entry.text) ? stored.reduce((rest, text) => rest.replace(text, ""), whole).trim() : ""
    return added ? { ...entry, instructions: joined(entry.instructions ?? "", added) } : entry
  })
  return { entries, owners }
}

const textsOf = (entry: Entry | undefined): string[] =>
  entry?.kind === "user"
    ? [entry.text, ...entry.attachments.flatMap((file) => (file.kind === "text" ? file.text : []))]
    : []

/** A result that was rewritten, perhaps to take a secret out, counts as it now reads. */
function asSeen(call: Call, seen: Call | undefined): Call {
  if (!seen || call.status !== "ok" || seen.output === call.output) return call
  const added = seen.output.includes(call.output) ? seen.output.replace(call.output, "").trim() : ""
  return { ...call, output: seen.output, instructions: joined(call.instructions ?? "", added) || undefined }
}
