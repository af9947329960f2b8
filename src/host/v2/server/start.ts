import type { Host, ServerHalf } from "../../../app/ports.ts"
import { taskQueue } from "../../../core/tasks.ts"
import { createServerHalf } from "../../../halves.ts"
import { asPrompt } from "../../shared/authors.ts"
import { cached } from "../../shared/cached.ts"
import { plannedCall } from "../../shared/calls.ts"
import { DRAFT_GRACE_MS, isDraft, sweepDrafts } from "../draft-session.ts"
import { type Post, pack, packOutcome, RPC, unpack } from "../rpc.ts"
import { findSession, listSessions } from "../sessions.ts"
import { endsRun, type HostEvent, type ServerContext, sessionOf } from "../types.ts"
import { keepOutOfTitles } from "./answer-prompt.ts"
import { CheckpointEditor } from "./checkpoint-editor.ts"
import { EventBarrier } from "./event-barrier.ts"
import { serverHost } from "./host.ts"
import { MirrorCache } from "./mirror-cache.ts"
import { QuietPosts } from "./quiet.ts"
import { editRequest, followCompaction, type RequestPath } from "./requests.ts"
import { registerTools } from "./tools.ts"

const FIRST_SWEEP_MS = 2000
const PURPOSES = { context: "turn", compaction: "compaction", generate: "aside" } as const

/** Every directory's instance hears of every deletion. In turn, the later ones find nothing left to do. */
const inTurn = taskQueue()

/** Starts the server half in one directory, and returns what stops it. */
export async function serveV2(ctx: ServerContext): Promise<(() => void) | undefined> {
  // V1 calls `setup` too, with a context that has no sessions.
  if (!ctx.session) return undefined
  const api = ctx.session
  const mirrors = new MirrorCache((sessionID) => api.context({ sessionID }))
  const posts = new QuietPosts(api)
  const barrier: EventBarrier = new EventBarrier((id) => rpc.events.emit("barrier", pack(id)))
  const { host, notice } = serverHost(ctx, mirrors, posts, barrier)

  const rpc = await ctx.rpc.register(RPC, {
    call: (input) => packOutcome(half.answer(unpack(input))),
    post: async (input) => {
      const { session, text } = unpack(input) as Post
      return packOutcome(host.post(session, text))
    },
    announceCommand: async (input) => pack(void posts.askedInTui.add(unpack(input) as string)),
    ping: async () => pack(true),
  })
  const report = (error: unknown) => half.fault(undefined, error)
  // A notice that is lost here waits for the next look.
  const emit = (event: unknown) => void rpc.events.emit("event", pack(event)).catch(() => {})
  const half: ServerHalf = createServerHalf({ host, options: ctx.options, emit })
  const hasNeighbours = cached(async () => (await host.plugins()).length > 1)
  const path: RequestPath = {
    api,
    half,
    mirrors,
    checkpoints: new CheckpointEditor(ctx.storage, report),
    posts,
    hasNeighbours,
  }

  const stopped = new AbortController()
  const sweepDraftsSoon = () => {
    const sweep = () => stopped.signal.aborted || sweepDrafts(api, host.isBusy).catch(report)
    setTimeout(sweep, DRAFT_GRACE_MS + 500).unref()
  }
  void listen(ctx, stopped.signal, report, (event) => {
    notice(event)
    // Before the window is dropped, since a compaction's tail is made from it.
    followCompaction(path, event)?.catch(report)
    mirrors.apply(event)
    if (!isDraft(sessionOf(event) ?? "")) followSessions(path, host, event).catch(report)
    else if (endsRun(event) || event.type === "session.created") sweepDraftsSoon()
  })
  sweepDraftsSoon()
  setTimeout(() => stopped.signal.aborted || half.sweepArchive().catch(report), FIRST_SWEEP_MS).unref()
  setTimeout(() => stopped.signal.aborted || half.recover(), FIRST_SWEEP_MS).unref()

  for (const [hook, purpose] of Object.entries(PURPOSES)) {
    // A throw would fail the turn.
    await api.hook(hook as keyof typeof PURPOSES, (request) => editRequest(path, request, purpose).catch(report))
  }
  await api.hook("prompt", ({ prompt }) => {
    prompt.text = asPrompt(prompt.text)
  })
  await keepOutOfTitles(api, report)
  await ctx.tool.hook("execute.before", async ({ tool, sessionID, input }) => {
    // A throw here fails only the call, and the model reads why.
    const objection = await half.objection(sessionID, plannedCall(tool, input))
    if (objection) throw new Error(objection)
    await half.beforeTool()
  })
  await registerTools(ctx, half.tools)
  await registerCommands(ctx, half, posts)
  // Loaded now, so that the first request does not wait for it. After a failure it asks again.
  host.models().catch(() => undefined)
  return () => {
    stopped.abort()
    void half.dispose()
  }
}

async function listen(
  ctx: ServerContext,
  signal: AbortSignal,
  report: (error: unknown) => void,
  handle: (event: HostEvent) => void,
): Promise<void> {
  try {
    for await (const event of ctx.event.subscribe({ signal })) {
      try {
        handle(event)
      } catch (error) {
        report(error)
      }
    }
  } catch (error) {
    // Requests stay right without events, at the price of a fetch each.
    if (!signal.aborted) report(error)
  }
}

async function followSessions({ api, half, checkpoints }: RequestPath, host: Host, event: HostEvent): Promise<void> {
  if (endsRun(event)) await half.sessionIdle(sessionOf(event) ?? "")
  else if (event.type === "session.created" || event.type === "session.forked") {
    const { sessionID } = event.data
    const made = event.type === "session.created" ? event.data : await findSession(api, sessionID)
    if (made?.location.directory === host.directory) await half.sessionCreated(sessionID)
  } else if (event.type === "session.deleted") {
    await inTurn("deletion", async () => {
      await half.sessionDeleted(event.data.sessionID)
      await checkpoints.sweep(() => listSessions(api))
    })
  }
}

function registerCommands(ctx: ServerContext, half: ServerHalf, posts: QuietPosts): Promise<unknown> {
  return ctx.command.transform((editor) => {
    for (const { name, description } of half.commands) {
      editor.add({
        name,
        description,
        async execute({ sessionID, prompt, delivery }) {
          const { kind, text } = await half.command(name, sessionID, prompt.text)
          if (kind === "answer") await posts.answer(sessionID, text)
          else await ctx.session.prompt({ sessionID, text, delivery })
        },
      })
    }
  })
}
