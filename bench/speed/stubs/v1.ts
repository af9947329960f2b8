import { MODELS } from "../../../harness/provider/models.ts"
import type { V1Export } from "../../../harness/sessions/formats.ts"
import { serveV1 } from "../../../src/host/v1/server/start.ts"
import { reloaded, type StartStub } from "./stub.ts"

const { context, output, cost } = MODELS["mock/huge"]
const MODEL = {
  providerID: "mock",
  id: "big",
  limit: { context, output },
  cost: { input: cost.input, cache: { read: cost.cacheRead, write: cost.cacheWrite } },
}
const FIXED: Record<string, unknown> = {
  "/config/providers": { providers: [{ models: { big: MODEL } }] },
  "/config": { compaction: { auto: false } },
  "/agent": [{ name: "build", permission: [] }],
  "/session": [],
}

export const startV1: StartStub = async (directory, options) => {
  const sessions = new Map<string, V1Export>()
  async function request({ method, url, body }: { method: string; url: string; body?: { message?: string } }) {
    if (url === "/log") throw new Error(body?.message)
    const [, id = "", wantsMessages] = /^\/session\/(ses\w+)(\/message)?$/.exec(url) ?? []
    const session = sessions.get(id)
    const data = method !== "GET" ? {} : (FIXED[url] ?? (wantsMessages ? session?.messages : session?.info))
    return { data, response: { ok: data !== undefined, status: data ? 200 : 404 } }
  }
  const hooks = await serveV1({ directory, client: { _client: { request } } } as never, options)

  return {
    add(data) {
      sessions.set(data.info.id, data)
      return data.info.id
    },
    drop: (session) => void sessions.delete(session),
    nextRequest(sessionID) {
      const stored = sessions.get(sessionID)?.messages ?? []
      const [first] = stored
      const id = `msg_next${stored.length}`
      const info = { ...first?.info, id, time: { created: (stored.at(-1)?.info.time.created ?? 0) + 1 } }
      stored.push({ info, parts: [{ type: "text", text: "Go on.", id, sessionID, messageID: id }] } as never)
      const messages = reloaded(stored)
      return async () => {
        await hooks["experimental.chat.messages.transform"]?.({}, { messages } as never)
        await hooks["experimental.chat.system.transform"]?.({ sessionID } as never, { system: ["<env></env>"] })
        await hooks["chat.params"]?.({ sessionID, message: info } as never, {} as never)
        await hooks.event?.({ event: { type: "session.idle", properties: { sessionID } } })
        return messages
      }
    },
    runTool: async (sessionID, name, input) =>
      hooks.tool?.[name]?.execute(input as never, { sessionID, messageID: "", ask: async () => {} } as never),
  }
}
