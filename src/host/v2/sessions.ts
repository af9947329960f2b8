import type { Host } from "../../app/ports.ts"
import { standsFor } from "../../app/worktrees/closed-folder.ts"
import { refOf } from "../../core/model.ts"
import { taskQueue, waitUntil } from "../../core/tasks.ts"
import { splitCopy } from "../../core/transcript/copy.ts"
import type { SessionInfo } from "../../core/transcript/session-info.ts"
import type { Client, SessionApi, StoredSession } from "./types.ts"

type SessionCalls = Pick<
  Host,
  "session" | "sessions" | "allSessions" | "stop" | "update" | "remove" | "setModel" | "prompt" | "move"
>
type Metadata = NonNullable<Parameters<SessionApi["update"]>[0]["metadata"]>
type PluginList = Awaited<ReturnType<Client["plugin"]["list"]>>

const PAGE = 200
const MOVE_PATIENCE_MS = 15_000

export function toSessionInfo(session: StoredSession): SessionInfo {
  const { id, title = "New session", time, location, parentID, fork, model, cost, revert, metadata } = session
  return {
    id,
    title,
    created: time.created,
    updated: time.updated,
    archived: Boolean(time.archived),
    directory: standsFor(location.directory),
    parentID,
    forkOf: fork?.sessionID,
    model: model && refOf(model),
    cost,
    revertedFrom: revert?.messageID,
    stamp: metadata?.ctree,
  }
}

/** Pages go by the time of the last change. Oldest first, a session that changes meanwhile comes twice and not never. */
export async function listSessions(api: SessionApi, filter: Parameters<SessionApi["list"]>[0] = {}) {
  const sessions = new Map<string, StoredSession>()
  let page = await api.list({ ...filter, order: "asc", limit: PAGE })
  for (;;) {
    for (const session of page.data) sessions.set(session.id, session)
    if (page.data.length < PAGE || !page.cursor.next) return [...sessions.values()]
    page = await api.list({ cursor: page.cursor.next, limit: PAGE })
  }
}

export async function findSession(api: SessionApi, sessionID: string): Promise<StoredSession | undefined> {
  try {
    return await api.get({ sessionID })
  } catch (error) {
    // The two halves spell the tag differently.
    if (/^Session\.?NotFoundError$/.test(String((error as { _tag?: unknown } | undefined)?._tag))) return undefined
    throw error
  }
}

export const pluginNames = ({ data }: PluginList): string[] =>
  data.flatMap(({ source }) => (source.type === "package" ? source.target : source.type === "local" ? source.path : []))

/** The part of a `Host` that is the same in both halves. */
export function sessionCalls(api: SessionApi, project: (session?: string) => Promise<string>): SessionCalls {
  const inTurn = taskQueue()

  async function write(sessionID: string, { title, stamp, archived }: Parameters<Host["update"]>[1]) {
    // The host replaces metadata whole.
    const metadata = stamp === undefined ? undefined : { ...(await api.get({ sessionID })).metadata, ctree: stamp }
    const change = JSON.parse(JSON.stringify({ title, archived, metadata })) as { metadata?: Metadata }
    await api.update({ sessionID, ...change })
  }

  return {
    async session(id) {
      const session = await findSession(api, id)
      return session && toSessionInfo(session)
    },
    async sessions(session) {
      const sessions = await listSessions(api, { project: await project(session), parentID: null })
      return sessions.filter((session) => !session.parentID).map(toSessionInfo)
    },
    allSessions: async () => (await listSessions(api)).map(toSessionInfo),
    async stop(sessionID) {
      await api.interrupt({ sessionID })
      await api.wait({ sessionID })
    },
    update: (id, change) => inTurn(id, () => write(id, change)),
    remove: (sessionID) => api.remove({ sessionID }),
    async setModel(sessionID, { providerID, id }) {
      const { model } = await api.get({ sessionID })
      // Switching to the same model would drop its variant.
      if (model?.providerID !== providerID || model.id !== id)
        await api.switchModel({ sessionID, model: { providerID, id } })
    },
    async prompt(sessionID, text) {
      await api.prompt({ sessionID, text })
    },
    async move(sessionID, directory) {
      const isThere = async () => (await api.get({ sessionID })).location.directory === directory
      if (await isThere()) return
      // The move is an item of the inbox, which a run of the session carries out.
      await api.move({ sessionID, directory })
      if (!(await waitUntil(isThere, MOVE_PATIENCE_MS)))
        throw new Error(`OpenCode did not move the session to ${directory}`)
      await api.wait({ sessionID })
    },
  }
}

/** Leaves a message in the inbox, where the TUI shows it. The session's next run stores it. */
export async function park(api: SessionApi, sessionID: string, text: string): Promise<void> {
  await api.synthetic({ sessionID, text, description: splitCopy(text).shown, resume: false })
}
