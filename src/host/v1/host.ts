import type { Session, ToolPart } from "@opencode-ai/sdk/v2"
import type { Host } from "../../app/ports.ts"
import { modelName, refOf } from "../../core/model.ts"
import { taskQueue, waitUntil } from "../../core/tasks.ts"
import type { SessionInfo } from "../../core/transcript/session-info.ts"
import { V1 } from "../shared/traits.ts"
import { type Api, sessionUrl, unlessMissing } from "./api.ts"
import type { Catalog } from "./catalog.ts"
import { draft } from "./draft.ts"
import { toEntries } from "./entries.ts"
import { isTool } from "./message.ts"
import { activities, moveSession } from "./placement.ts"
import { answerPart, copyParts, post, promptBody, selectionOf } from "./post.ts"

/** The list stops at 100 sessions unless told otherwise, and has no cursor. */
const ALL = 1_000_000
const STOP_TIMEOUT_MS = 10_000
const COPY_MAY_LAST_MS = 120_000
const COPY_PAUSE_MS = 100

/** V1 as either half sees it. */
export function hostOf(api: Api, catalog: Catalog, directory: string): Host {
  const inTurn = taskQueue()

  async function callAt(session: string, messageID: string, place: number): Promise<ToolPart> {
    const part = (await api.message(session, messageID)).parts.filter(isTool)[place]
    if (!part) throw new Error(`Message ${messageID} has no call ${place}.`)
    return part
  }

  return {
    traits: V1,
    directory,
    version: async () => (await api.get<{ version: string }>("/global/health")).version,
    snapshotsOff: async () => (await catalog.config()).snapshot === false,
    plugins: catalog.plugins,
    models: catalog.models,
    session: (id) => api.session(id).then(toSessionInfo, unlessMissing),
    async sessions() {
      return (await api.get<Session[]>("/session", { scope: "project", roots: true, limit: ALL })).map(toSessionInfo)
    },
    async allSessions() {
      // Unless it is given one, the SDK adds its own directory, which the host takes for a filter.
      const query = { directory: "", archived: true, limit: ALL }
      return (await api.get<Session[]>("/experimental/session", query)).map(toSessionInfo)
    },
    transcript: async (id) => toEntries(await api.messages(id)),
    isBusy: (id) => api.isBusy(id),
    activities: (sessions) => activities(api, sessions),
    move: (id, to) => moveSession(api, id, to),
    async prompt(id, text) {
      const body = promptBody({ type: "text", text }, await selectionOf(api, catalog, id))
      await api.send("POST", `${sessionUrl(id)}/prompt_async`, body)
    },
    remove: async (id) => void (await api.send("DELETE", sessionUrl(id))),

    async stop(id) {
      async function isStopped() {
        const isBusy = await api.isBusy(id)
        if (isBusy) await api.abort(id)
        return !isBusy
      }
      if (!(await waitUntil(isStopped, STOP_TIMEOUT_MS))) throw new Error("The reply did not stop.")
    },

    // The host replaces the metadata whole, so two of our writes at once would lose one.
    update: (id, { title, stamp, archived }) =>
      inTurn(id, async () => {
        const metadata = stamp === undefined ? undefined : { ...(await api.session(id)).metadata, ctree: stamp }
        const time = archived === undefined ? undefined : { archived: archived ? Date.now() : 0 }
        await api.send("PATCH", sessionUrl(id), { title, metadata, time })
      }),

    // V1 has no call for this. The TUI and headless prompts both follow the last user message.
    async setModel(id, model) {
      const { agent, model: before } = await selectionOf(api, catalog, id)
      const same = before?.providerID === model.providerID && before.modelID === model.id
      const chosen = same ? before : { providerID: model.providerID, modelID: model.id }
      await post(api, id, answerPart(`This session now uses ${modelName(model)}.`), { agent, model: chosen })
    },

    async post(id, text) {
      await post(api, id, copyParts(text), await selectionOf(api, catalog, id))
    },

    async fork(id, before) {
      // Given an id that it does not know, the host would copy everything.
      if (before !== undefined) await api.message(id, before)
      const { permission } = await api.session(id)
      const fork = await api.send<Session>("POST", `${sessionUrl(id)}/fork`, { messageID: before })
      // The host leaves a session's own permission rules behind.
      if (permission?.length) await api.send("PATCH", sessionUrl(fork.id), { permission })
      return toSessionInfo(fork)
    },

    // The host copies messages one by one, with their old times, and sends no event at the end.
    async forkCopied({ id, created }) {
      for (let before: string | undefined; Date.now() - created < COPY_MAY_LAST_MS; await Bun.sleep(COPY_PAUSE_MS)) {
        const [last] = await api.messages(id, 1)
        const progress = `${last?.info.id} ${last?.parts.length}`
        if (progress === before || (last && last.info.time.created > created)) return
        before = progress
      }
    },

    async setCleared(id, messageID, place, cleared) {
      const { state, ...part } = await callAt(id, messageID, place)
      // The host has no such flag for an error.
      if (state.status !== "completed") return
      const time = { ...state.time, compacted: cleared ? Date.now() : undefined }
      await api.savePart({ ...part, state: { ...state, time } })
    },

    async eraseResult(id, messageID, place, replacement) {
      const { state, ...part } = await callAt(id, messageID, place)
      if (state.status === "completed") {
        await api.savePart({ ...part, state: { ...state, output: replacement, metadata: {}, attachments: undefined } })
      } else if (state.status === "error") {
        await api.savePart({ ...part, state: { ...state, error: replacement, metadata: undefined } })
      } else throw new Error("That call is still running.")
    },

    draft: (request) => draft(api, catalog, request),
  }
}

/** It gives no cost, since V1's total for a fork includes the history that was copied. */
export function toSessionInfo({ id, title, time, directory, parentID, model, revert, metadata }: Session): SessionInfo {
  return {
    id,
    title,
    created: time.created,
    updated: time.updated,
    archived: Boolean(time.archived),
    directory,
    parentID,
    model: model && refOf(model),
    revertedFrom: revert?.messageID,
    stamp: metadata?.ctree,
  }
}
