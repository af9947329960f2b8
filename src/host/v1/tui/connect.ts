import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import QuickLRU from "quick-lru"
import type { Channel, LiveHost } from "../../../app/ports.ts"
import { stopTogether } from "../../../core/tasks.ts"
import { Api, type Transport } from "../api.ts"
import { catalogOf, ownOutputCap } from "../catalog.ts"
import { isHelper } from "../draft.ts"
import { toEntries } from "../entries.ts"
import { Transcripts } from "../follow.ts"
import { hostOf } from "../host.ts"
import { onPacket } from "../packet.ts"
import { openChannel } from "./channel.ts"

/** As many as the host's own TUI holds. */
const RECENT = 100
const EVENT_PATIENCE_MS = 3000

const ACTIVITIES = [
  ["permission.asked", "needs permission"],
  ["question.asked", "needs an answer"],
  ["permission.replied", "running"],
  ["question.replied", "running"],
] as const

/** V1 and our server half, as the TUI half sees them. It calls nothing until it is used. */
export function connectV1(tui: Pick<TuiPluginApi, "client" | "event" | "state">): { host: LiveHost; channel: Channel } {
  const api = new Api(
    () => (tui.client as unknown as { client: Transport }).client,
    (type, listener) => tui.event.on(type, listener),
  )
  let outputCap = ownOutputCap()
  onPacket(api, (packet) => {
    if (packet.type === "here") outputCap = packet.outputCap
  })
  const instanceAt = (there: Api) => ({
    host: hostOf(
      there,
      catalogOf(there, () => outputCap),
      "",
    ),
    channel: openChannel(there),
  })
  const own = instanceAt(api)
  const common = own.host

  // The host runs a session in the instance of its directory, and each has its own config and its own server half.
  const others = new Map<string, typeof own>()
  const directories = new QuickLRU<string, string>({ maxSize: 500 })
  api.on("session.updated", ({ properties: { info } }) => directories.set(info.id, info.directory))
  async function instanceOf(session: string | undefined) {
    const directory = session && (directories.get(session) ?? (await common.session(session))?.directory)
    if (!session || !directory) return own
    directories.set(session, directory)
    if (directory === tui.state.path.directory) return own
    const other = others.get(directory) ?? instanceAt(api.within(directory))
    others.set(directory, other)
    return other
  }

  const transcripts = new Transcripts(api)
  const host: LiveHost = {
    ...common,
    plugins: async (session) => (await instanceOf(session)).host.plugins(),
    models: async (session) => (await instanceOf(session)).host.models(),
    sessions: async (session) => (await instanceOf(session)).host.sessions(),
    // The TUI takes a session's model once, on entering, from the last message that it has heard of by then.
    async setModel(id, model) {
      const heard = Promise.withResolvers<void>()
      const stop = api.on("message.updated", ({ properties: { info } }) => {
        if (info.sessionID === id && info.role === "user" && info.model.modelID === model.id) heard.resolve()
      })
      try {
        await common.setModel(id, model)
        await Promise.race([heard.promise, Bun.sleep(EVENT_PATIENCE_MS)])
      } finally {
        stop()
      }
    },
    async move(id, directory) {
      await common.move(id, directory)
      directories.set(id, directory)
    },
    onActivity(listener) {
      return stopTogether(
        api.on("session.status", ({ properties: { sessionID, status } }) =>
          listener(sessionID, status.type === "idle" ? undefined : "running"),
        ),
        ...ACTIVITIES.map(([type, activity]) =>
          api.on(type, ({ properties }) => listener(properties.sessionID, activity)),
        ),
      )
    },
    // Not known until the TUI has synced, which may be after plugins load.
    get directory() {
      return tui.state.path.directory
    },
    recent: async (id) => toEntries(await api.messages(id, RECENT)),
    // A flow that starts from the screen need not fetch again what the screen has.
    transcript: (id) => transcripts.read(id),
    follow: (id, listener, onError) => transcripts.watch(id, listener, onError),
    onSessionChange(listener) {
      return stopTogether(
        ...(["session.created", "session.updated", "session.deleted"] as const).map((type) =>
          api.on(type, ({ properties: { info } }) => isHelper(info) || listener(info.id)),
        ),
        api.on("message.updated", ({ properties: { info } }) => {
          if (info.role === "assistant" && info.time.completed) listener(info.sessionID)
        }),
      )
    },
  }
  const call: Channel["call"] = async (session, request) => (await instanceOf(session)).channel.call(request)
  return { host, channel: { call, onEvent: own.channel.onEvent } }
}
