import { basename, join } from "node:path"
import { pathToFileURL } from "node:url"
import { DEFAULT_MODEL, splitModel } from "../provider/models.ts"
import { isV2Export, type V1Message, type V1Session } from "../sessions/formats.ts"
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
import { writeJson } from "./home.ts"
import type { Server } from "./server.ts"

export function v1Driver(server: Server): Driver {
  const get = <T>(path: string) => server.http<T>("GET", path)
  const post = <T = void>(path: string, body: object = {}) => server.http<T>("POST", path, body)
  const stored = (id: string, query = "") => get<V1Message[]>(`/session/${id}/message${query}`)
  const isBusy = async (id: string) => id in (await get<object>("/session/status"))
  const idle = async (id: string) => void (await until(async () => !(await isBusy(id)), `${id} is still busy.`, 60_000))

  async function lastPrompt(id: string): Promise<StoredMessage | undefined> {
    const [newest] = await stored(id, "?limit=1")
    if (newest?.info.role !== "assistant") return newest && toMessage(newest)
    // An imported session may lack the prompt that its last step answers.
    return toMessage(await get<V1Message>(`/session/${id}/message/${newest.info.parentID}`).catch(() => newest))
  }

  /** V1 falls back to the default agent and variant unless told, so the client has to remember them, as its TUI does. */
  async function selection(id: string, options: PromptOptions = {}) {
    const last = await lastPrompt(id)
    const model = options.model ?? (last?.model?.startsWith("mock") ? last.model : DEFAULT_MODEL)
    const { providerID, id: modelID } = splitModel(model)
    return {
      agent: options.agent ?? (last?.agent === "plan" ? "plan" : undefined),
      model: { providerID, modelID },
      variant: options.variant ?? (options.model ? undefined : last?.variant),
    }
  }

  async function promptBody(id: string, text: string, options?: PromptOptions) {
    const files = (options?.files ?? []).map((path) => ({
      type: "file",
      mime: path.endsWith(".png") ? "image/png" : "text/plain",
      filename: basename(path),
      url: pathToFileURL(path).href,
    }))
    return { ...(await selection(id, options)), parts: [{ type: "text", text }, ...files] }
  }

  return {
    loadPlugins: async () => void (await get("/command")),

    createSession: async (title = "Test session", directory = server.home.project) =>
      (await post<V1Session>(`/session?${new URLSearchParams({ directory })}`, { title })).id,
    session: async (id) => toSession(await get(`/session/${id}`)),
    sessions: async () => (await get<V1Session[]>("/session?limit=10000")).map(toSession),
    update: async (id, changes) => void (await server.http("PATCH", `/session/${id}`, changes)),
    remove: async (id) => void (await server.http("DELETE", `/session/${id}`)),
    messages: async (id) => (await stored(id)).map(toMessage),

    prompt: async (id, text, options) =>
      void (await post(`/session/${id}/message`, await promptBody(id, text, options))),
    async send(id, text, options) {
      const newest = async () => (await stored(id, "?limit=1"))[0]?.info
      const before = await newest()
      await post(`/session/${id}/prompt_async`, await promptBody(id, text, options))
      // The call returns before the turn starts, when `idle` and `abort` would find nothing to act on.
      await until(async () => {
        const info = await newest()
        return info?.id !== before?.id && (info?.role === "assistant" || (await isBusy(id)))
      }, "The turn did not start.")
    },
    idle,
    async shell(id, command) {
      await post(`/session/${id}/shell`, { agent: "build", model: (await selection(id)).model, command })
      await idle(id)
    },
    async abort(id) {
      await post(`/session/${id}/abort`)
      await idle(id)
    },
    async command(id, line) {
      const { name, args } = parseCommand(line)
      const recent = async () => (await stored(id, "?limit=20")).flatMap((message) => message.parts)
      const seen = new Set((await recent()).map((part) => part.id))
      const { agent, model, variant } = await selection(id)
      const body = { command: name, arguments: args, agent, variant, model: `${model.providerID}/${model.modelID}` }
      // A plugin may answer and then throw to prevent a model turn, so an error counts only without an answer.
      const failure = await post(`/session/${id}/command`, body).then(
        () => undefined,
        (error: Error) => error,
      )
      const answer = (await recent()).findLast((part) => part.type === "text" && part.ignored && !seen.has(part.id))
      if (answer?.type === "text") return withoutMark(answer.text)
      if (failure) throw failure
      return ""
    },
    commands: async () => (await get<{ name: string }[]>("/command")).map(({ name }) => name),

    fork: async (id, messageID) => (await post<V1Session>(`/session/${id}/fork`, { messageID })).id,
    compact: async (id) => void (await post(`/session/${id}/summarize`, (await selection(id)).model)),
    revert: async (id, messageID) => void (await post(`/session/${id}/revert`, { messageID })),
    unrevert: async (id) => void (await post(`/session/${id}/unrevert`)),

    async importSession(data) {
      if (isV2Export(data)) throw new Error("OpenCode V1 cannot import a V2 export.")
      await server.cli("import", "--pure", writeJson(join(server.home.root, "tmp", "import.json"), data))
      return data.info.id
    },
    exportSession: async (id) => ({ info: await get<V1Session>(`/session/${id}`), messages: await stored(id) }),

    permissions: async (id) =>
      (await get<{ id: string; sessionID: string; permission: string }[]>("/permission")).filter(
        (request) => request.sessionID === id,
      ),
    replyPermission: async ({ id }, reply, message) => void (await post(`/permission/${id}/reply`, { reply, message })),
  }
}

function toMessage(raw: V1Message): StoredMessage {
  const { info, parts } = raw
  const model = info.role === "user" ? info.model : info
  return {
    id: info.id,
    role: info.role,
    text: textIn(parts),
    created: info.time.created,
    agent: info.agent,
    model: `${model.providerID}/${model.modelID}`,
    variant: model.variant,
    tools: parts
      .filter((part) => part.type === "tool")
      .map(({ callID, tool, state }) => ({
        id: callID,
        name: tool,
        status: state.status,
        output: state.output ?? state.error ?? "",
      })),
    error: info.role === "assistant" && info.error ? (info.error.data?.message ?? info.error.name) : undefined,
    raw,
  }
}
