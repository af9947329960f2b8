import type { ModelRequest, ServerHalf } from "../../app/ports.ts"
import type { Entry } from "../../core/entry.ts"
import type { ModelRef } from "../../core/model.ts"
import type { PromptParts } from "../../core/session.ts"
import { applyProjection } from "./apply.ts"
import { fillDraftRequest, isDraft } from "./draft-session.ts"
import { toEntries } from "./entries.ts"
import type { QuietPosts } from "./quiet.ts"
import type { Tails } from "./tails.ts"
import type { HookRequest, HostEvent, Message, Row, SessionApi } from "./types.ts"
import type { Windows } from "./windows.ts"

type Purpose = ModelRequest["purpose"]

export interface RequestPath {
  readonly api: SessionApi
  readonly half: ServerHalf
  readonly windows: Windows
  readonly tails: Tails
  readonly posts: QuietPosts
}

/** Edits a request in place. It may throw, but each field is either untouched or complete. */
export async function editRequest(path: RequestPath, request: HookRequest, purpose: Purpose): Promise<void> {
  const { api, half, windows, tails, posts } = path
  const session: string = request.sessionID
  if (isDraft(session)) return purpose === "turn" ? fillDraftRequest(api, request) : undefined
  const model = { providerID: request.model.providerID, id: request.model.id }
  await editPrompt(half, request, purpose)

  if (purpose === "compaction") {
    const rows = await api.context({ sessionID: session })
    if (await posts.guardCompaction(session, rows)) return
    const entries = toEntries(rows)
    // Where the row is made later, as in 2.1, its event begins the tail.
    const running = entries.at(-1)
    if (running?.kind === "compaction" && isRunning(rows.at(-1))) {
      await beginTail(path, session, running.created, entries.slice(0, -1), model)
    }
  }

  let messages: readonly Message[] = request.messages
  const { entries: window, owners } = await windows.locate(session, messages)
  const entries = window.slice(0, owners.reduce((last, owner) => Math.max(last, owner), -1) + 1)
  if (purpose === "turn" && (await posts.guardTurn(session, entries.at(-1)))) return

  const [first] = entries
  const at = first?.kind === "compaction" ? owners.indexOf(0) : -1
  const checkpoint = messages[at]
  if (first && checkpoint) messages = messages.with(at, await tails.edit(session, checkpoint, first.created))

  const projected = await half.prepare({ session, purpose, entries, model, canPrune: "prune" in request.tools })
  // The host takes plain objects for its own classes.
  request.messages = applyProjection(messages, { entries, owners }, projected) as HookRequest["messages"]
}

/** Follows compactions by their events too, since one that was prepared ahead of time runs no hook. */
export function followCompaction(path: RequestPath, event: HostEvent): Promise<void> | undefined {
  if (event.type === "session.compaction.started") {
    const { sessionID } = event.data
    const entries = path.windows.peek(sessionID)
    const model = entries?.findLast((entry) => entry.kind === "step")?.model
    const isLate = entries?.some((entry) => entry.kind === "compaction" && entry.created >= event.created)
    return entries && model && !isLate ? beginTail(path, sessionID, event.created, entries, model) : undefined
  }
  if (event.type === "session.compaction.failed") return path.tails.finish(event.data.sessionID, async () => undefined)
  if (event.type !== "session.compaction.ended") return undefined
  const { sessionID } = event.data
  return path.tails.finish(sessionID, async () => (await path.api.context({ sessionID }))[0])
}

const isRunning = (row: Row | undefined): boolean => row?.type === "compaction" && row.status === "running"

function beginTail(path: RequestPath, session: string, at: number, entries: readonly Entry[], model: ModelRef) {
  return path.tails.begin(session, at, async () => ({
    entries,
    projected: await path.half.prepare({ session, purpose: "aside", entries, model, canPrune: false }),
  }))
}

/** The same for every purpose, so that a compaction or an aside reads the turn's cached prefix. */
async function editPrompt(half: ServerHalf, request: HookRequest, purpose: Purpose): Promise<void> {
  const assists = await half.assists(request.sessionID)
  const { system, tools } = request
  for (const { name, schema } of half.tools) {
    const tool = tools[name]
    if (!assists) delete tools[name]
    // The registered schema takes any object, so that input which `run` can repair gets that far.
    else if (tool) tool.input = schema as typeof tool.input
  }
  if (assists && half.systemNote) request.system = [...system, { type: "text", text: half.systemNote }]
  if (purpose === "turn") half.sawPrompt(request.sessionID, promptReader(system, tools, request.agent))
}

/** Kept apart, so that what is remembered does not hold on to the request's messages. */
function promptReader(system: HookRequest["system"], tools: HookRequest["tools"], agent: string) {
  return async (): Promise<PromptParts> => ({
    system: system.flatMap(({ text, metadata }, index) => {
      const pieces = (metadata?.experimental as { instructions?: unknown } | undefined)?.instructions
      if (!Array.isArray(pieces)) return { name: index === 0 ? `${agent} agent` : "instructions", text }
      return pieces.map((piece: { key: string; text: string }) => ({
        name: piece.key.replace(/^core\//, ""),
        text: piece.text,
      }))
    }),
    tools: Object.entries(tools).map(([name, { description, input }]) => ({ name, description, schema: input })),
  })
}
