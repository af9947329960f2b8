import { setTimeout as sleep } from "node:timers/promises"
import { valueIn } from "../../../app/forwarding.ts"
import { type Channel, NoServerHalf } from "../../../app/ports.ts"
import { Listeners } from "../../../core/tasks.ts"
import type { Api } from "../api.ts"
import { onPacket, type Packet, sendPacket } from "../packet.ts"

const TIMING = {
  /** Between hellos. */
  hello: 250,
  /** Between repeats of a request. */
  repeat: 1_500,
  /** How long a server that has spoken is taken to be there. */
  trust: 3_000,
  /** How long to go on with no word at all. */
  silence: 15_000,
}

/** Hellos that must come back unanswered. Counting echoes, not time, makes a slow host no absent one. */
const UNANSWERED_HELLOS = 5

/** To the server half of one directory. */
type DirectoryChannel = Pick<Channel, "onEvent"> & { call(request: unknown): Promise<unknown> }

/**
 * The TUI's end of the channel. A request goes out only to a server that has answered a hello, so `NoServerHalf`
 * always means that nothing ran and the caller may do the work itself.
 */
export function openChannel(api: Api, timing = TIMING): DirectoryChannel {
  const client = crypto.randomUUID()
  const waiting = new Map<string, (packet: Packet) => void>()
  const listeners = new Listeners<unknown>()
  let known: { server: string; heardAt: number } | undefined
  let absent = false
  let echoes = 0
  let greeting: Promise<string> | undefined
  let calls = 0

  onPacket(api, (packet) => {
    if (packet.type === "event") listeners.emit(packet.event)
    else if (packet.type === "working" || packet.type === "reply") waiting.get(packet.id)?.(packet)
    else if (packet.type === "hello" && packet.client === client) echoes++
    else if (packet.type === "here" && packet.client === client) {
      known = { server: packet.server, heardAt: Date.now() }
      absent = false
      waiting.get(client)?.(packet)
    }
  })
  api.on("server.connected", () => {
    known = undefined
    absent = false
  })

  /** Sends `packet`, and gives `answer` or, `ms` after the host took the packet, nothing. */
  function attempt<T>(packet: Packet, answer: Promise<T>, ms: number): Promise<T | undefined> {
    return Promise.race([answer, sendPacket(api, packet).then(() => sleep(ms, undefined))])
  }

  async function greet(): Promise<string> {
    const { promise: found, resolve } = Promise.withResolvers<string>()
    waiting.set(client, (packet) => packet.type === "here" && resolve(packet.server))
    echoes = 0
    // The first hello is taken only once the host has loaded its plugins, however long that is.
    for (let sent = 0; echoes < UNANSWERED_HELLOS && sent * timing.hello < timing.silence; sent++) {
      const server = await attempt({ type: "hello", client }, found, timing.hello)
      if (server) return server
    }
    absent = true
    throw noServerHalf()
  }

  async function findServer(): Promise<string> {
    if (known && Date.now() - known.heardAt < timing.trust) return known.server
    if (absent) {
      // Fails at once, and finds the server for the next call if it has come.
      sendPacket(api, { type: "hello", client }).catch(() => {})
      throw noServerHalf()
    }
    greeting ??= greet().finally(() => {
      greeting = undefined
    })
    return greeting
  }

  async function call(request: unknown): Promise<unknown> {
    const server = await findServer()
    const id = `${client}.${++calls}`
    const { promise: replied, resolve } = Promise.withResolvers<Packet & { type: "reply" }>()
    let unanswered = 0
    waiting.set(id, (packet) => {
      unanswered = 0
      known = { server, heardAt: Date.now() }
      if (packet.type === "reply") resolve(packet)
    })
    try {
      while (unanswered++ * timing.repeat < timing.silence) {
        const reply = await attempt({ type: "ask", id, server, request }, replied, timing.repeat)
        if (reply) return valueIn(reply)
      }
      throw new Error("The server stopped answering. Look at the tree to see whether that took effect.")
    } finally {
      waiting.delete(id)
    }
  }

  return { call, onEvent: listeners.add }
}

const noServerHalf = () => new NoServerHalf("The plugin is not loaded in the server.")
