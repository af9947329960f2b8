import QuickLRU from "quick-lru"
import { replyOf } from "../../../app/forwarding.ts"
import type { Api } from "../api.ts"
import { ownOutputCap } from "../catalog.ts"
import { onPacket, type Packet, sendPacket } from "../packet.ts"

/** Longer than a caller goes on asking in silence. */
const KEEP_REPLY_MS = 30_000
const REMEMBERED_REQUESTS = 2_000

/** The server's end of the channel. A request runs once, however often it is repeated. */
export function serveChannel(api: Api, answer: (request: unknown) => Promise<unknown>): void {
  // Requests name this, so that neither a restarted server nor a second copy of the plugin runs one again.
  const server = crypto.randomUUID()
  const responses = new QuickLRU<string, Packet>({ maxSize: REMEMBERED_REQUESTS })
  // A packet that is lost is asked for again.
  const send = (packet: Packet) => void sendPacket(api, packet).catch(() => {})

  async function run(id: string, request: unknown) {
    responses.set(id, { type: "working", id })
    const reply: Packet = { type: "reply", id, ...(await replyOf(answer(request))) }
    responses.set(id, reply)
    send(reply)
    const forget = () => responses.has(id) && responses.set(id, { type: "reply", id, error: "The answer was lost." })
    setTimeout(forget, KEEP_REPLY_MS).unref()
  }

  onPacket(api, (packet) => {
    if (packet.type === "hello") send({ type: "here", client: packet.client, server, outputCap: ownOutputCap() })
    if (packet.type !== "ask" || packet.server !== server) return
    const response = responses.get(packet.id)
    if (response) send(response)
    else void run(packet.id, packet.request)
  })
}
