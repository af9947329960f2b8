import { EventEmitter, on } from "node:events"
import { MODELS } from "../../../harness/provider/models.ts"
import { toV2Export } from "../../../harness/sessions/convert.ts"
import type { V2Export } from "../../../harness/sessions/formats.ts"
import { event, messagesOf, user } from "../../../harness/sessions/v2-hooks.ts"
import { RPC } from "../../../src/host/v2/rpc.ts"
import { serveV2 } from "../../../src/host/v2/server/start.ts"
import type { Row } from "../../../src/host/v2/types.ts"
import { reloaded, type StartStub } from "./stub.ts"

const REF = { providerID: "mock", id: "big" }
const { context, output, cost } = MODELS["mock/huge"]
const MODEL = {
  ...REF,
  enabled: true,
  // Wide enough that no session here is near a compaction.
  limit: { context: context * 10, output },
  cost: [{ input: cost.input, cache: { read: cost.cacheRead, write: cost.cacheWrite } }],
}

type Hook = (input: object, context?: object) => Promise<unknown>
type Ref = { sessionID: string }

export const startV2: StartStub = async (directory, options) => {
  const sessions = new Map<string, V2Export>()
  const hooks = new Map<string, Hook>()
  const events = new EventEmitter()
  const nothing = async () => undefined
  const emit = async (name: string, data: object) => events.emit("event", { type: `rpc.${RPC.id}.${name}`, data })
  const tools: Record<string, { description: string }> = {}
  function addTool({ name, description, execute }: { name: string; description: string; execute: Hook }) {
    hooks.set(name, execute)
    tools[name] = { description }
  }
  const ctx = {
    options,
    location: { directory, project: { id: "project" } },
    session: {
      hook: async (name: string, hook: Hook) => hooks.set(name, hook),
      get: async ({ sessionID }: Ref) => sessions.get(sessionID)?.info,
      context: async ({ sessionID }: Ref) => sessions.get(sessionID)?.messages,
      list: async () => ({ data: [], cursor: {} }),
      update: nothing,
    },
    event: {
      async *subscribe() {
        for await (const [heard] of on(events, "event")) yield heard
      },
    },
    model: { list: async () => ({ data: [MODEL] }), default: nothing },
    plugin: { list: async () => ({ data: [] }) },
    storage: { get: async () => "stub" },
    rpc: { register: async () => ({ events: { emit } }) },
    tool: { hook: nothing, transform: async (edit: (editor: object) => void) => edit({ add: addTool }) },
    permission: { hook: nothing, assert: nothing },
    command: { transform: nothing },
  }
  await serveV2(ctx as never)

  return {
    add(data) {
      sessions.set(data.info.id, toV2Export(data))
      return data.info.id
    },
    drop: (session) => void sessions.delete(session),
    nextRequest(sessionID) {
      const rows = (sessions.get(sessionID)?.messages ?? []) as Row[]
      const row = user((rows.at(-1)?.time.created ?? 0) + 1, "Go on.")
      rows.push(row)
      const messages = reloaded(messagesOf(rows))
      const request = { sessionID, agent: "build", model: REF, system: [], tools, messages }
      const data = { sessionID, inboxID: row.id, item: { type: "user", payload: { text: "Go on." } } }
      return async () => {
        for (const type of ["inbox.enqueued", "inbox.delivered"])
          events.emit("event", event(type, row.time.created, data))
        await hooks.get("context")?.(request)
        return request.messages
      }
    },
    runTool: async (sessionID, name, input) => hooks.get(name)?.(input, { sessionID, messageID: "" }),
  }
}
