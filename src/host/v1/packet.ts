import type { Reply } from "../../app/forwarding.ts"
import { parseJson } from "../../core/failure.ts"
import type { Api } from "./api.ts"

/**
 * What the halves say to each other. V1 has no RPC, but it broadcasts "run this TUI command" to every TUI and every
 * server plugin, and a TUI ignores a command that it does not know. Delivery is not promised, so callers repeat.
 *
 *     TUI:     hello        ask         ask (again)           ask (again)
 *     server:        here       (runs)              working               reply
 */
export type Packet =
  | { readonly type: "hello"; readonly client: string }
  | { readonly type: "here"; readonly client: string; readonly server: string; readonly outputCap?: number }
  | { readonly type: "ask"; readonly id: string; readonly server: string; readonly request: unknown }
  | { readonly type: "working"; readonly id: string }
  | ({ readonly type: "reply"; readonly id: string } & Reply)
  | { readonly type: "event"; readonly event: unknown }

const PREFIX = "ctree:"

export async function sendPacket(api: Api, packet: Packet): Promise<void> {
  const properties = { command: PREFIX + JSON.stringify(packet) }
  await api.send("POST", "/tui/publish", { type: "tui.command.execute", properties })
}

/** The sender hears its own packets too. */
export function onPacket(api: Api, listener: (packet: Packet) => void): () => void {
  return api.on("tui.command.execute", ({ properties: { command } }) => {
    const packet = command.startsWith(PREFIX) ? parseJson<Packet>(command.slice(PREFIX.length)) : undefined
    if (packet) listener(packet)
  })
}
