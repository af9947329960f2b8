import { filler, type Host, type PromptOptions, type ProviderRequest, type ToolCall } from "../rig/index.ts"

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

export async function messageWith(host: Host, id: string, text: string): Promise<string> {
  const message = (await host.messages(id)).find((message) => message.text === text)
  if (!message) throw new Error(`No message says ${JSON.stringify(text)}.`)
  return message.id
}
