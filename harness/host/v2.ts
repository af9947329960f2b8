import { basename } from "node:path"
import { pathToFileURL } from "node:url"
import { DEFAULT_MODEL, splitModel } from "../provider/models.ts"
import { toV2Export } from "../sessions/convert.ts"
import { isV2Export, type V2Export, type V2Message, type V2Session } from "../sessions/formats.ts"
import { until } from "../wait.ts"
import {
  type Driver,
  type PromptOptions,
  parseCommand,
  type StoredMessage,
  textIn,
  toSession,
  withoutMark,
} from "./driver.ts"
import type { Server } from "./server.ts"

interface InboxItem {
  id: string
  type: string
  payload: { text?: string; description?: string }
}

export function v2Driver(server: Server): Driver {
  const call = async <T = void>(method: string, path: string, body?: object) =>
    (await server.http<{ data: T } | undefined>(method, `/api${path}`, body))?.data as T
  const get = <T>(path: string) => call<T>("GET", path)
  const post = <T = void>(path: string, body: object = {}) => call<T>("POST", path, body)
  const location = { directory: server.home.project }
  const idle = (id: string) => post(`/experimental/session/${id}/wait`)
  const exportSession = (id: string) => get<V2Export>(`/experimental/session/${id}/export`)

  async function send(id: string, text: string, { agent, model, variant, files, skills }: PromptOptions = {}) {
    if (agent) await post(`/session/${id}/agent`, { agent })
    if (model || variant) {
      const current = model ? undefined : (await get<V2Session>(`/session/${id}`)).model
      await post(`/session/${id}/model`, { model: { ...(current ?? splitModel(model ?? DEFAULT_MODEL)), variant } })
    }
    await post(`/session/${id}/prompt`, {
      text,
      files: files?.map((path) => ({ uri: pathToFileURL(path).href, name: basename(path) })),
      skills: skills?.map((id) => ({ id })),
    })
  }

  /** A synthetic is parked in the inbox or already in the transcript, depending on how it was posted. */
  async function synthetics(id: string) {
    const parked = await get<InboxItem[]>(`/session/${id}/inbox`)
    const delivered = await get<V2Message[]>(`/session/${id}/message?type=synthetic&limit=20`)
    return [
      ...delivered.reverse(),
      ...parked.filter((item) => item.type === "synthetic").map((item) => ({ id: item.id, ...item.payload })),
    ]
  }

  return {
    async loadPlugins() {
      // Loading goes on in the background, and the list stays empty until all of it is done.
      await until(async () => (await get<unknown[]>("/plugin")).length, "The plugins did not load.", 120_000)
    },

    // With an agent and a model, as the TUI makes them. Otherwise its first prompt adds two "Switched" rows.
    createSession: async (title = "Test session", directory = location.directory) =>
      (
        await post<V2Session>("/session", {
          title,
          location: { directory },
          agent: "build",
          model: splitModel(DEFAULT_MODEL),
        })
      ).id,
    session: async (id) => toSession(await get(`/session/${id}`)),
    sessions: async () => (await get<V2Session[]>("/session?limit=10000")).map(toSession),
    update: async (id, changes) => void (await call("PATCH", `/session/${id}`, changes)),
    remove: (id) => call("DELETE", `/session/${id}`),
    messages: async (id) => (await exportSession(id)).messages.filter(({ type }) => type !== "idle").map(toMessage),

    async prompt(id, text, options) {
      await send(id, text, options)
      await idle(id)
    },
    send,
    idle,
    async shell(id, command) {
      const before = (await synthetics(id)).length
      await post(`/session/${id}/shell`, { command })
      await until(async () => (await synthetics(id)).length > before, `!${command} left no output.`)
    },
    async abort(id) {
      await post(`/session/${id}/interrupt`)
      await idle(id)
    },
    async command(id, line) {
      const { name, args } = parseCommand(line)
      const seen = new Set((await synthetics(id)).map((item) => item.id))
      await post(`/session/${id}/command`, { name, text: args })
      const answer = (await synthetics(id)).findLast((item) => !seen.has(item.id) && item.text?.startsWith("[ctree]"))
      return withoutMark(answer?.description ?? "")
    },
    commands: async () => (await get<{ name: string }[]>("/command")).map(({ name }) => name),

    fork: async (id, before) => (await post<V2Session>(`/session/${id}/fork`, { before })).id,
    async compact(id) {
      await post(`/session/${id}/compact`)
      await idle(id)
    },
    revert: async (id, messageID) => void (await post(`/session/${id}/revert/stage`, { messageID, files: false })),
    unrevert: (id) => call("DELETE", `/session/${id}/revert`),

    async importSession(data) {
      await post("/experimental/session/import", { ...(isV2Export(data) ? data : toV2Export(data)), location })
      return data.info.id
    },
    exportSession,

    permissions: async (sessionID) =>
      (await get<{ id: string; action: string }[]>(`/session/${sessionID}/permission`)).map(({ id, action }) => ({
        id,
        sessionID,
        permission: action,
      })),
    replyPermission: ({ id, sessionID }, decision, message) =>
      post(`/session/${sessionID}/permission/${id}/reply`, { decision, message }),
  }
}

function toMessage(raw: V2Message): StoredMessage {
  const { id, type, time, agent, model, content = [], error } = raw
  return {
    id,
    role: type,
    text: raw.text ?? raw.summary ?? textIn(content),
    created: time.created,
    agent,
    model: model && `${model.providerID}/${model.id}`,
    variant: model?.variant,
    tools: content
      .filter((part) => part.type === "tool")
      .map(({ id, name, state }) => ({
        id,
        name,
        status: state.status,
        output: state.error?.message ?? textIn(state.content ?? []),
      })),
    error: error?.message,
    raw,
  }
}
