/**
 * After a compaction by the provider, the host goes on sending older messages from storage: the newest prompts or, on
 * another model, all of them. A server plugin can no longer read those rows, and a fork gives them new ids. So an
 * outline of them is saved at the compaction, which gives such messages their keys back.
 */

import { shortHash } from "../../../core/hash.ts"
import { ANSWER_MARK } from "../../../core/transcript/copy.ts"
import type { Entry } from "../../../core/transcript/entry.ts"
import { BARE_STEP } from "../../../core/transcript/entry.ts"
import { resultKey } from "../../../core/transcript/key.ts"
import { NO_ATTACHMENTS, toCall } from "../../shared/calls.ts"
import { callFinder, type Located } from "../../shared/weave.ts"
import { forTail } from "./checkpoint.ts"

/** For each message: its key, a hash to know it by, and the ids of its calls. It holds no text. */
export type Outline = [key: string, hash: string, calls: string[]][]

/** The provider's summary is sealed, so the row has none. */
export const isNative = (entry: Entry): boolean => entry.kind === "compaction" && entry.done && entry.summary === ""

export const outlineOf = (entries: readonly Entry[]): Outline =>
  entries
    .filter((entry) => entry.kind !== "compaction" || (entry.done && !isNative(entry)))
    .map((entry) => [entry.key, hashOf(entry), entry.kind === "step" ? entry.calls.map((call) => call.id) : []])

/** By a message's last line, since the host may put words of its own before it. */
function hashOf(entry: Entry): string {
  if (entry.kind === "compaction") return ""
  const calls = entry.kind === "step" ? entry.calls.filter((call) => !call.byProvider) : []
  const text = entry.kind === "copy" && entry.action === undefined ? ANSWER_MARK : entry.text
  const last = text.split("\n").findLast((line) => line.trim()) ?? ""
  const identity = `${entry.kind === "step"} ${calls.length > 0 ? calls.map((call) => call.id) : last}`
  return shortHash(identity)
}

/** The outline's entries, each with the content of its message where the request has one. Both end together. */
export function alignWith(outline: Outline, seen: Located): Located {
  const places = new Map<number, number>()
  let before = outline.length
  for (const [index, entry] of [...seen.entries.entries()].reverse()) {
    const hash = hashOf(entry)
    let place = before - 1
    while (place >= 0 && outline[place]?.[1] !== hash) place--
    if (place >= 0) places.set(index, place)
    if (place >= 0) before = place
  }
  const contents = new Map([...places].map(([index, place]) => [place, seen.entries[index]]))
  const entries = outline.map(([key, , calls], place) => restored(key, calls, contents.get(place)))
  return { entries, owners: seen.owners.map((owner) => places.get(owner) ?? -1) }
}

function restored(key: string, ids: readonly string[], seen: Entry | undefined): Entry {
  const named = { key, id: key, created: Number.parseInt(key, 10) }
  const base = { ...named, text: "" }
  if (key.includes("c")) return { ...base, kind: "compaction", summary: "", done: true, cost: 0 }
  if (key.includes("n")) return { ...base, kind: "copy", action: undefined }
  if (seen?.kind === "user") return { ...seen, ...named }
  if (key.includes("u")) return { ...base, kind: "user", author: "user", attachments: NO_ATTACHMENTS }
  const find = callFinder(seen?.kind === "step" ? seen.calls : [])
  const unsent = {
    tool: "",
    input: undefined,
    status: "ok",
    output: "",
    attachments: NO_ATTACHMENTS,
    metadata: {},
  } as const
  const calls = ids.map((id, place) => ({
    ...(find(id) ?? toCall({ ...unsent, key, id })),
    key: resultKey(key, place),
  }))
  return { ...base, ...BARE_STEP, calls }
}

/** Only what is hidden can be recalled from before a compaction, so only stubs keep their ids. */
export function withoutIds(projected: readonly Entry[], hasSteps: boolean): Entry[] {
  return forTail(projected).flatMap((entry): Entry[] => {
    // With only the prompts sent, the sealed summary stands for the blocks too.
    if (entry.kind === "note") return hasSteps ? [entry] : []
    if (entry.kind !== "step") return [entry.kind === "user" ? { ...entry, tag: undefined } : entry]
    return [
      { ...entry, calls: entry.calls.map((call) => (call.stub === undefined ? { ...call, tag: undefined } : call)) },
    ]
  })
}
