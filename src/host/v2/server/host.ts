import { setTimeout as sleep } from "node:timers/promises"
import type { Host } from "../../../app/ports.ts"
import { standsFor } from "../../../app/worktrees/closed-folder.ts"
import { findModel } from "../../../core/model.ts"
import { textTokens, usageTokens } from "../../../core/transcript/tokens.ts"
import { cached } from "../../shared/cached.ts"
import { V2 } from "../../shared/traits.ts"
import { ModelList } from "../models.ts"
import { park, pluginNames, sessionCalls } from "../sessions.ts"
import { endsRun, type HostEvent, type ServerContext, sessionOf } from "../types.ts"
import { readConfigDocuments } from "./config-files.ts"
import type { EventBarrier } from "./event-barrier.ts"
import type { MirrorCache } from "./mirror-cache.ts"
import type { QuietPosts } from "./quiet.ts"

/** Long enough for an idle session's `wait` to return. */
const IDLE_CHECK_MS = 50

let naming: Promise<string> | undefined

/** Plugin storage is in the host's database, so a name that is kept there tells one database from another. */
function databaseName(storage: ServerContext["storage"]): Promise<string> {
  naming ??= storage.get("database").then(async (known) => {
    if (typeof known === "string") return known
    const name = crypto.randomUUID()
    await storage.set("database", name)
    return name
  })
  naming.catch(() => {
    naming = undefined
  })
  return naming
}

/** The server half's view of the host. It must be given every event through `notice`. */
export function serverHost(
  ctx: ServerContext,
  mirrors: MirrorCache,
  posts: QuietPosts,
  barrier: EventBarrier,
): { host: Host; notice(event: HostEvent): void } {
  const api = ctx.session
  const { project } = ctx.location
  const directory = standsFor(ctx.location.directory)
  const models = new ModelList(
    () => ctx.model.list(),
    async () => ctx.model.default(),
    () => readConfigDocuments(directory),
  )
  const running = new Set<string>()

  /** Another process on the same database sends no events here, but its writes move the session's times. */
  async function transcript(sessionID: string) {
    const { time } = await api.get({ sessionID })
    const isHeard = mirrors.peek(sessionID) && (await barrier.caughtUp())
    return mirrors.read(sessionID, isHeard ? Math.max(time.updated, time.idle ?? 0) : Number.POSITIVE_INFINITY)
  }

  /** The server cannot ask. Events say who may be running, and since they lag, a short wait confirms it. */
  async function isBusy(sessionID: string): Promise<boolean> {
    if (!running.has(sessionID)) return false
    return Promise.race([api.wait({ sessionID }).then(() => false), sleep(IDLE_CHECK_MS, true)])
  }

  /** The host would compact before it came to the hook that stops the run. */
  async function isCompactionDue(session: string, added: string): Promise<boolean> {
    const entries = mirrors.peek(session) ?? (await transcript(session))
    const step = entries.findLast((entry) => entry.kind === "step" && entry.usage)
    if (step?.kind !== "step" || !step.usage) return false
    const limit = findModel(await models.get(), step.model)?.compactsAt ?? Number.POSITIVE_INFINITY
    return usageTokens(step.usage) + textTokens(added) >= limit
  }

  const host: Host = {
    traits: V2,
    directory,
    archiveOwner: () => databaseName(ctx.storage),
    version: async () => ctx.app.version,
    snapshotsOff: cached(
      async () =>
        (await readConfigDocuments(directory)).findLast(({ snapshots }) => snapshots !== undefined)?.snapshots ===
        false,
    ),
    plugins: async () => pluginNames(await ctx.plugin.list()),
    models: () => models.get(),
    ...sessionCalls(api, async () => project.id),
    transcript,
    isBusy,
    async activities() {
      const ids = [...running]
      const areBusy = await Promise.all(ids.map(isBusy))
      return new Map(ids.filter((_, at) => areBusy[at]).map((id) => [id, "running"]))
    },
    async post(session, text) {
      const unsafe = (await isBusy(session)) || (await isCompactionDue(session, text))
      await (unsafe ? park(api, session, text) : posts.commit(session, text))
    },
  }

  function notice(event: HostEvent): void {
    models.notice(event)
    barrier.notice(event)
    const session = sessionOf(event)
    if (session === undefined) return
    // A step counts too, for a run that began before this plugin was loaded.
    if (event.type === "session.execution.started" || event.type === "session.step.started") running.add(session)
    else if (endsRun(event) || event.type === "session.deleted") running.delete(session)
  }

  return { host, notice }
}
