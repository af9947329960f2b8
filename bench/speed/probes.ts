/** Measurements that each need a process of their own. `inChild` runs one by its name. */
import { heapStats } from "bun:jsc"
import { join } from "node:path"
import type { HostKind } from "../../harness/host/binary.ts"
import { syntheticSession } from "../../harness/sessions/synthetic.ts"
import type { Action } from "../../src/core/journal/line.ts"
import { cpuTime, median, repeat } from "../measure.ts"
import { ALWAYS_TRIM, keyAt, pruneOfTurn, record } from "./fixtures.ts"
import type { Stub } from "./stubs/stub.ts"

const FOLDER = process.env.XDG_DATA_HOME ?? ""

async function start(kind: HostKind, options: object = ALWAYS_TRIM): Promise<Stub> {
  const begin = kind === "v1" ? (await import("./stubs/v1.ts")).startV1 : (await import("./stubs/v2.ts")).startV2
  return begin(FOLDER, options)
}

/** A session with five prune blocks, and every other old result trimmed. */
async function edited(stub: Stub, messages: number, resultTokens?: number): Promise<string> {
  const session = stub.add(syntheticSession(messages, { resultTokens }))
  for (let turn = 0; turn < 10; turn += 2) await stub.runTool(session, "prune", pruneOfTurn(turn))
  const sent = JSON.stringify(await stub.nextRequest(session)())
  if (!sent.includes("[b5]") || !sent.includes("trimmed")) throw new Error("The edits were not applied.")
  return session
}

async function perRequest(stub: Stub, session: string, messages: number): Promise<number> {
  const count = Math.min(61, Math.max(15, Math.round(100_000 / messages)))
  return median(await repeat(count, () => cpuTime(stub.nextRequest(session))))
}

async function heapMegabytes(): Promise<number> {
  // From a fresh stack, or what was last used would still look alive.
  await Bun.sleep(10)
  Bun.gc(true)
  return heapStats().heapSize / 1e6
}

export const PROBES = {
  view: async (messages: number) => (await import("./view-probe.ts")).viewTimes(messages),

  async request(kind: HostKind, messages: number, resultTokens?: number): Promise<number> {
    const stub = await start(kind)
    return perRequest(stub, await edited(stub, messages, resultTokens), messages)
  },

  /** Three blocks for every ten messages: one undone, and one inside the third. */
  async blocks(kind: HostKind, messages: number): Promise<number> {
    const stub = await start(kind, {})
    const data = syntheticSession(messages + 5)
    const sessionID = stub.add(data)
    const write = (action: Action) => record(join(FOLDER, "opencode"), sessionID, action)
    const tip = keyAt(data, messages)
    let block = 0
    const prune = (first: number, last: number) => {
      const span = { from: keyAt(data, first), to: keyAt(data, last), keep: [], block: ++block, freed: 100 }
      const edits = [{ kind: "range" as const, cause: "prune" as const, text: `[b${block}] It works.`, ...span }]
      return write({ type: "prune.applied", data: { sessionID, tip, edits, rewritten: 0, topic: "work" } })
    }
    for (let first = 0; first < messages; first += 10) {
      write({ type: "action.undone", data: { sessionID, tip, edits: [], target: prune(first, first + 3) } })
      prune(first + 5, first + 7)
      prune(first + 5, first + 9)
    }
    if (!JSON.stringify(await stub.nextRequest(sessionID)()).includes(`[b${block}]`))
      throw new Error("No block applied.")
    return perRequest(stub, sessionID, messages)
  },

  /** What the plugin holds on to, beyond the host's transcript. */
  async memory(kind: HostKind, messages: number): Promise<number> {
    const stub = await start(kind)
    const session = stub.add(syntheticSession(messages))
    const before = await heapMegabytes()
    await repeat(3, async () => void (await stub.nextRequest(session)()))
    const after = await heapMegabytes()
    stub.drop(session)
    return after - before
  },

  /** The heap's growth after each hundred sessions of 200 messages, opened in turn. */
  async sessions(kind: HostKind, hundreds: number): Promise<number[]> {
    const stub = await start(kind)
    const before = await heapMegabytes()
    return repeat(hundreds, async () => {
      await repeat(100, async () => {
        const session = stub.add(syntheticSession(200))
        await stub.nextRequest(session)()
        stub.drop(session)
      })
      return (await heapMegabytes()) - before
    })
  },
}

if (import.meta.main) {
  const [name, ...args]: [keyof typeof PROBES, ...unknown[]] = JSON.parse(process.argv[2] ?? "[]")
  const probe = PROBES[name] as (...args: unknown[]) => Promise<unknown>
  console.log(JSON.stringify(await probe(...args)))
  process.exit(0)
}
