import { join } from "node:path"
import { filler, type Host, type PromptOptions, type ProviderRequest, type ToolCall } from "../../harness/index.ts"

export const CROP_TOP = "/ctree crop --top --apply"

/** A session whose first turn makes `call`. A later result of the same tool lifts its protection as the latest. */
export async function fatSession(
  host: Host,
  call: ToolCall = host.tools.result(filler(3_000, "FAT")),
  options?: PromptOptions,
): Promise<string> {
  const id = await host.createSession()
  await host.turn(id, "read the big one", [{ calls: [call] }, "read it"], options)
  await host.turn(id, "read the small one", [{ calls: [host.tools.result("small")] }, "read that too"])
  return id
}

export async function croppedSession(host: Host): Promise<string> {
  const id = await fatSession(host)
  await host.command(id, CROP_TOP)
  return id
}

/** For each result in a request, whether it is a stub. */
export const stubsIn = (request: ProviderRequest): boolean[] =>
  request.results.map(({ text }) => text.startsWith("[cropped"))

/** Takes a turn, and says which results the model got as stubs. */
export const nextStubs = async (host: Host, id: string): Promise<boolean[]> => stubsIn(await host.turn(id, "go on"))

/** The host's id of the first stored message that holds `marker`, in its text or in a result. */
export async function messageWith(host: Host, id: string, marker: string): Promise<string> {
  const messages = await host.messages(id)
  const found = messages.find(({ text, tools }) => [text, ...tools.map(({ output }) => output)].join().includes(marker))
  if (!found) throw new Error(`No stored message holds ${marker}.`)
  return found.id
}

/** Where a tree's journal is kept, by its root session. */
export function journalOf({ home }: Host, root: string, storage: "global" | "local" = "global"): string {
  return join(storage === "global" ? home.data : join(home.project, ".opencode"), "context-tree", `${root}.jsonl`)
}
