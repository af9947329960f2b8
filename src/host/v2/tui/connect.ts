import { type Channel, type LiveHost, NoServerHalf } from "../../../app/ports.ts"
import { findModel } from "../../../core/model.ts"
import { V2 } from "../../shared/traits.ts"
import { isDraft, sweepDrafts } from "../draft-session.ts"
import { toEntries } from "../entries.ts"
import { ModelList } from "../models.ts"
import type { Post } from "../rpc.ts"
import { park, pluginNames, sessionCalls, toSessionInfo } from "../sessions.ts"
import { type HostEvent, sessionOf, type TuiContext } from "../types.ts"
import { activities, activityEvents } from "./activity.ts"
import { callServer, defaultDirectory, directoryOf, rpcChannel } from "./channel.ts"
import { draft } from "./draft.ts"
import { Follower } from "./follow.ts"
import { newestRows, parkedCopies, RowReader } from "./transcript.ts"

const RECENT_ROWS = 40

const SESSION_CHANGES = new Set<HostEvent["type"]>([
  "session.created",
  "session.forked",
  "session.deleted",
  "session.renamed",
  "session.metadata.updated",
  "session.archived",
  "session.unarchived",
  "session.model.selected",
  "session.step.ended",
  "session.step.failed",
  "session.compaction.ended",
  "session.revert.staged",
  "session.revert.cleared",
  "session.revert.committed",
  "session.execution.succeeded",
  "session.execution.failed",
  "session.execution.interrupted",
])

/** The host and the server half, as the TUI half reaches them. */
export function connectV2(ctx: TuiContext): { host: LiveHost; channel: Channel } {
  const { client, data } = ctx
  const placeOf = async (session?: string) => ({ location: { directory: await directoryOf(ctx, session) } })
  const isBusy = async (id: string) => id in (await client.session.active())

  const modelLists = new Map<string, ModelList>()
  async function models(session?: string) {
    const place = await placeOf(session)
    const config = async () =>
      (await client.config.get(place)).flatMap((source) =>
        source.type === "document" ? { path: source.path, compaction: source.info.compaction } : [],
      )
    const list =
      modelLists.get(place.location.directory) ??
      new ModelList(
        () => client.model.list(place),
        () => client.model.default(place),
        config,
      )
    modelLists.set(place.location.directory, list)
    return list.get()
  }
  data.listen(({ details }) => {
    for (const list of modelLists.values()) list.notice(details)
  })

  const rows = new RowReader(client)

  const host: LiveHost = {
    traits: V2,
    get directory() {
      return defaultDirectory(ctx)
    },
    version: async () => ctx.app.version,
    plugins: async (session) => pluginNames(await client.plugin.list(await placeOf(session))),
    models,
    ...sessionCalls(client.session, async (session) => (await client.location.get(await placeOf(session))).project.id),
    transcript: async (id) => toEntries(await rows.withParked(id)),
    recent: async (id) => toEntries(await newestRows(client, id, RECENT_ROWS)),
    isBusy,
    activities: (sessions) => activities(client, sessions),
    onActivity(listener) {
      const hear = activityEvents((id, ...change) => isDraft(id) || listener(id, ...change))
      return data.listen(({ details }) => hear(details))
    },

    async post(session, text) {
      try {
        await callServer(ctx, "post", { session, text } satisfies Post, session)
      } catch (error) {
        if (!(error instanceof NoServerHalf)) throw error
        await park(client.session, session, text)
      }
    },

    // If this is lost or late, the answer only comes in both forms.
    announceCommand: (session) => void callServer(ctx, "announceCommand", session, session).catch(() => {}),

    async fork(sessionID, before) {
      // A parked copy comes after every stored message, and the host does not know it as a boundary.
      const parked = before !== undefined && (await parkedCopies(client, sessionID)).some(({ id }) => id === before)
      return toSessionInfo(await client.session.fork({ sessionID, before: parked ? undefined : before }))
    },

    async draft(request) {
      const hasServerHalf = await callServer(ctx, "ping", null, request.session).then(Boolean, () => false)
      if (!hasServerHalf) await sweepDrafts(client.session, isBusy)
      return draft(ctx, request, { model: findModel(await models(request.session), request.model), hasServerHalf })
    },

    follow(id, listener, onError) {
      const follower = new Follower(ctx, rows, id, listener, onError)
      return () => follower.stop()
    },

    onSessionChange: (listener) =>
      data.listen(({ details: event }) => {
        const session = SESSION_CHANGES.has(event.type) ? sessionOf(event) : undefined
        if (session !== undefined && !isDraft(session)) listener(session)
      }),
  }
  return { host, channel: rpcChannel(ctx) }
}
