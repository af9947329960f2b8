import { expect } from "bun:test"
import {
  filler,
  type Host,
  type ProviderRequest,
  type Reply,
  type Responder,
  type ToolCall,
} from "../../harness/index.ts"
import { calling, lastResult } from "./pruning-story.ts"

export const RULE = "FOLDER-RULE"

/** One step for each call. */
export const stepsOf = (...calls: ToolCall[]): Reply[] => calls.map((call) => ({ calls: [call] }))

/** A read that brings in its folder's AGENTS.md, which holds `rule`. */
export function readUnderRule(host: Host, rule = RULE, folder = "pkg"): ToolCall {
  host.home.writeFile(`${folder}/AGENTS.md`, `${rule}: never edit the generated files here.`)
  return host.tools.result(filler(600, "ruled-out"), `${folder}/source.txt`)
}

/** Only V1 has a todo list. */
export const todoList = (...items: string[]): ToolCall => ({
  name: "todowrite",
  input: { todos: items.map((content) => ({ content, status: "pending", priority: "high" })) },
})

/** Results "big0-out" to "big7-out", which pass the default budget, then small steps until those are old. */
export function longWork({ tools }: Host): Reply[] {
  const big = Array.from({ length: 8 }, (_, index) => tools.result(filler(10_000, `big${index}-out`)))
  return [{ calls: big }, ...stepsOf(...Array.from({ length: 12 }, () => tools.result("small")))]
}

/** A turn of `longWork`, in which the rules trim. */
export async function workUntilTrimmed(host: Host, session: string): Promise<ProviderRequest> {
  const request = await host.turn(session, "work on", longWork(host))
  expect(sent(request, "big0-out")).toEqual([])
  return request
}

/** Compacts after a turn so long that the host keeps nothing from before it. */
export async function compactAll(host: Host, session: string): Promise<void> {
  await host.turn(session, filler(17_000, "long"))
  await host.compact(session)
}

/** Those of the markers that a request holds. A failure then prints a few words and not the whole request. */
export const sent = (request: ProviderRequest, ...markers: string[]): string[] =>
  markers.filter((marker) => request.text.includes(marker))

export const withoutId = (text: string): string => text.replace(/\n\[m\d+\]$/, "")

/** The first result that holds `marker`, as the model got it. */
export function resultWith(request: ProviderRequest, marker: string): { id: string; text: string } {
  const text = request.results.find((result) => result.text.includes(marker))?.text ?? ""
  const id = /\[(m\d+)\]$/.exec(text)?.[1]
  if (!id) throw new Error(`No result with an id holds ${marker}.`)
  return { id, text: withoutId(text) }
}

/** Has the model recall an id, and each next page that a page's last line names. Gives the pages joined. */
export async function recallWhole(host: Host, session: string, id: string): Promise<string> {
  const pages: string[] = []
  const readOn: Responder = (request) => {
    const next = `${id}:${pages.length + 2}`
    const page = withoutId(lastResult(request))
    const lastLine = page.lastIndexOf("\n")
    const hasMore = page.includes(next, lastLine)
    pages.push(hasMore ? page.slice(0, lastLine) : page)
    if (!hasMore) return "I have it."
    host.provider.script(readOn)
    return calling("recall", { id: next })
  }
  await host.turn(session, "bring it back", [calling("recall", { id }), readOn])
  return pages.join("")
}

export const search = async (host: Host, session: string, query: string): Promise<string> =>
  withoutId(lastResult(await host.turn(session, "look for it", [calling("recall", { query })])))

/** Like `toContain`, but a failure shows only the first line that is missing, and how the text starts. */
export function expectWhole(text: string, original: string): void {
  if (text.includes(original)) return
  const missing = original.split("\n").find((line) => !text.includes(line)) ?? "(none, but they are not in one piece)"
  expect.unreachable(`Missing line: ${missing.slice(0, 100)}\nGot ${text.length} characters: ${text.slice(0, 300)}`)
}
