import { expect } from "bun:test"
import {
  filler,
  type Host,
  messageText,
  type ProviderRequest,
  type Reply,
  type Responder,
} from "../../harness/index.ts"
import { CROP_TOP } from "./fat-session.ts"

/** The id that the model sees at the end of the first user message or result that holds `marker`. */
export function idOf(request: ProviderRequest, marker: string): string {
  for (const message of request.messages) {
    const text = message.role === "assistant" ? "" : messageText(message)
    const id = text.includes(marker) ? /\n\[(m\d+)\]/.exec(text.slice(text.indexOf(marker)))?.[1] : undefined
    if (id) return id
  }
  throw new Error(`No message with an id holds ${marker}.`)
}

export const calling = (name: string, input: unknown): Reply => ({ calls: [{ name, input }] })

/** A model that prunes from the message with one marker to that with another, by the ids in its request. */
export const pruning =
  (from: string, to: string, summary = "SUMMARY of the work."): Responder =>
  (request) =>
    calling("prune", { topic: "work", ranges: [{ start: idOf(request, from), end: idOf(request, to), summary }] })

export const lastResult = (request: ProviderRequest): string => request.results.at(-1)?.text ?? ""

export const countOf = (text: string, part: string): number => text.split(part).length - 1

export const toolNames = (request: ProviderRequest): string[] => request.tools.map((tool) => tool.name)

/** A turn that says "ask NAME", reads a result full of "NAME-out", and answers "NAME done". */
export const work = (host: Host, session: string, name: string, tokens = 3000): Promise<ProviderRequest> =>
  host.turn(session, `ask ${name}`, [{ calls: [host.tools.result(filler(tokens, `${name}-out`))] }, `${name} done`])

/** A session with one turn of work for each name. */
export async function workedOn(host: Host, ...names: string[]): Promise<string> {
  const session = await host.createSession()
  for (const name of names) await work(host, session, name)
  return session
}

/** Has the model prune one turn of `work`, and returns the request that follows. */
export async function pruneWork(host: Host, session: string, name: string): Promise<ProviderRequest> {
  const request = await host.turn(session, "tidy up", [pruning(`ask ${name}`, `${name}-out`, `SUMMARY of ${name}.`)])
  expect(lastResult(request)).toStartWith("Pruned into")
  return request
}

/** The chat requests of one session so far. */
export const requestsOf = (host: Host, session: string): ProviderRequest[] =>
  host.provider.requests.filter((request) => request.kind === "chat" && request.sessionID === session)

/** A session with a cropped result, "fat-out", and after it a pruned turn, "alpha", and a whole one, "beta". */
export async function croppedAndPruned(host: Host): Promise<{ id: string; request: ProviderRequest }> {
  const id = await host.createSession()
  // V2's kept tail starts at the newest turn that is too long for it, unless that is the first.
  for (const text of ["hello", filler(16_000, "long")]) await host.turn(id, text)
  await work(host, id, "fat", 11_000)
  for (const name of ["alpha", "beta"]) await work(host, id, name)
  await host.command(id, CROP_TOP)
  const request = await pruneWork(host, id, "alpha")
  expect(request.text).not.toMatch(/fat-out|alpha-out/)
  return { id, request }
}

/** A session with a result that the user cropped, "fat-out", and the id that the model saw on it. */
export async function croppedByHand(host: Host): Promise<{ id: string; fat: string }> {
  const id = await host.createSession()
  const fat = idOf(await work(host, id, "fat", 11_000), "fat-out")
  await work(host, id, "alpha", 100)
  await host.command(id, CROP_TOP)
  return { id, fat }
}
