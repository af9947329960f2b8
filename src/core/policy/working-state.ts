// What the model is working from right now. The rules and the model's own prunes leave it in place.

import type { Projection } from "../projection/projection.ts"
import { callsOf } from "../transcript/call.ts"
import { type Call, type Entry, startsTurn, type UserEntry } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { attachedTokens, entryTokens, resultTokens } from "../transcript/tokens.ts"

/** Of the budget, for each of: a request's earlier prompts, subagents' reports and attached files. */
const WORKING_SHARE = 0.15

/** The last prompt, and those before it that no finished reply has answered: the user may add to a task under way. */
export function currentRequest(entries: readonly Entry[]): UserEntry[] {
  const request: UserEntry[] = []
  for (let index = entries.findLastIndex(startsTurn); index >= 0; index--) {
    const entry = entries[index] as Entry
    if (entry.kind === "step" && entry.status === "done" && entry.calls.length === 0) break
    if (startsTurn(entry)) request.unshift(entry)
  }
  return request
}

export const newestTodoList = (entries: readonly Entry[]): Call | undefined =>
  callsOf(entries).findLast(({ effect, status }) => effect === "todo" && status === "ok")

/** The keys of the messages and results that stay, beside protected calls. */
export function workingState({ sent }: Pick<Projection, "sent">, budget: number): Set<Key> {
  const share = budget * WORKING_SHARE
  const messages = sent.filter((entry) => entry.kind === "user")
  const reports = sent.flatMap((entry): Sized[] => {
    if (entry.kind === "user") return entry.author === "subagent" ? [[entry.key, entryTokens(entry)]] : []
    return entry.kind === "step" ? entry.calls.filter((call) => call.effect === "delegate").map(sized) : []
  })
  const attached = messages.flatMap((entry): Sized[] =>
    entry.attachments.length > 0 ? [[entry.key, attachedTokens(entry)]] : [],
  )
  const request = currentRequest(sent)
  const earlier = request.slice(0, -1).map((entry): Sized => [entry.key, entryTokens(entry)])
  const staying = [
    ...request.slice(-1),
    ...messages.slice(-1),
    ...messages.filter(({ author }) => author === "host" || author === "plugin"),
    ...[newestTodoList(sent) ?? []].flat(),
  ]
  const shared = [earlier, reports, attached].flatMap((items) => newestWithin(items, share))
  return new Set([...staying.map(({ key }) => key), ...shared])
}

type Sized = readonly [key: Key, tokens: number]

const sized = (call: Call): Sized => [call.key, resultTokens(call)]

/** One that is too large by itself takes no room from those before it. */
function newestWithin(items: readonly Sized[], room: number): Key[] {
  let left = room
  return items.toReversed().flatMap(([key, tokens]) => {
    if (tokens > room) return []
    left -= tokens
    return left >= 0 ? key : []
  })
}
