import { expect, test } from "bun:test"
import { EventEmitter } from "node:events"
import { NoServerHalf } from "../../src/app/ports.ts"
import { Api } from "../../src/host/v1/api.ts"
import { serveChannel } from "../../src/host/v1/server/channel.ts"
import { openChannel } from "../../src/host/v1/tui/channel.ts"

const QUICK = { hello: 5, repeat: 10, trust: 50, silence: 300 }

/** The host's broadcast. `deliver` may delay a packet, or lose it by returning false. */
function broadcast(deliver: (packet: string) => boolean | Promise<boolean> = () => true): Api {
  const events = new EventEmitter()
  async function request({ body }: { body?: unknown }) {
    const event = body as { type: string; properties: { command: string } }
    if (await deliver(event.properties.command)) events.emit(event.type, event)
    return { response: new Response() }
  }
  return new Api(
    () => ({ request }),
    (type, listener) => {
      events.on(type, listener)
      return () => void events.off(type, listener)
    },
  )
}

test("a request runs once, with lost packets, a slow answer and two servers", async () => {
  let packets = 0
  let replies = 0
  let runs = 0
  const api = broadcast((packet) => ++packets % 3 !== 1 && !(packet.includes('"reply"') && replies++ === 0))
  const slowly = (request: unknown) => Bun.sleep(QUICK.silence * 1.5).then(() => [request, ++runs])
  serveChannel(api, slowly)
  serveChannel(api, slowly)
  expect(await openChannel(api, QUICK).call("crop")).toEqual(["crop", 1])
  expect(runs).toBe(1)
})

test("a host that is slow to start is waited for", async () => {
  const started = Bun.sleep(100).then(() => serveChannel(api, async () => "here"))
  const api = broadcast(() => started.then(() => true))
  expect(await openChannel(api, QUICK).call({})).toBe("here")
})

test("with no server half nothing is sent, and one that comes later is found", async () => {
  const sent: string[] = []
  const api = broadcast((packet) => sent.push(packet) > 0)
  const channel = openChannel(api, QUICK)
  await expect(channel.call("crop")).rejects.toBeInstanceOf(NoServerHalf)
  expect(sent.join()).not.toContain("crop")
  serveChannel(api, async () => "here")
  await channel.call({}).catch(() => Bun.sleep(1))
  expect(await channel.call({})).toBe("here")
})

test("a server that dies with a request is not reported as absent", async () => {
  const api = broadcast((packet) => !packet.includes('"ask"'))
  serveChannel(api, async () => "never")
  await expect(openChannel(api, QUICK).call({})).rejects.toThrow("stopped answering")
})
