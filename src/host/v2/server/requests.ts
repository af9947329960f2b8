import type { ModelRequest, OfferedTools, ServerHalf } from "../../../app/ports.ts"
import type { ModelRef } from "../../../core/model.ts"
import { refOf } from "../../../core/model.ts"
import type { Entry } from "../../../core/transcript/entry.ts"
import type { PromptParts } from "../../../core/transcript/session-info.ts"
import { entryText } from "../../../core/transcript/text.ts"
import { withNeighboursChanges } from "../../shared/neighbours.ts"
import { type Located, upToLastSent } from "../../shared/weave.ts"
import { fillDraftRequest, isDraft } from "../draft-session.ts"
import { toEntries } from "../entries.ts"
import type { HookRequest, HostEvent, Message, Row, SessionApi } from "../types.ts"
import { applyProjection } from "./apply.ts"
import { tailOf } from "./checkpoint.ts"
import type { CheckpointEditor } from "./checkpoint-editor.ts"
import type { MirrorCache } from "./mirror-cache.ts"
import { alignWith, isNative, withoutIds } from "./native-compaction.ts"
import type { QuietPosts } from "./quiet.ts"
import { readMessages } from "./read-messages.ts"

type Purpose = ModelRequest["purpose"]

export interface RequestPath {
  readonly api: SessionApi
  readonly half: ServerHalf
  readonly mirrors: MirrorCache
  readonly checkpoints: CheckpointEditor
  readonly posts: QuietPosts
  hasNeighbours(): Promise<boolean>
}

type Request = Pick<ModelRequest, "session" | "purpose" | "model" | "offered">

/** Edits a request in place. After a fault the user is told, and their crops still hold. */
export async function editRequest(path: RequestPath, request: HookRequest, purpose: Purpose): Promise<void> {
  const { api, half } = path
  const session: string = request.sessionID
  if (isDraft(session)) return purpose === "turn" ? fillDraftRequest(api, request) : undefined
  const model = refOf(request.model)
  let messages: readonly Message[]
  try {
    const offered = await editPrompt(half, request, purpose)
    messages = await editMessages(path, { session, purpose, model, offered }, request.messages)
  } catch (error) {
    half.fault(session, error)
    messages = await cropByContent(path, session, request.messages)
  }
  // The host takes plain objects for its own classes.
  request.messages = messages as HookRequest["messages"]
}

async function cropByContent({ half, checkpoints }: RequestPath, session: string, given: readonly Message[]) {
  const messages = await Promise.all(
    given.map((message) => checkpoints.edit(session, message, undefined).catch(() => message)),
  )
  const located = readMessages(messages)
  return applyProjection(messages, located, await half.cropByContent(session, located.entries))
}

async function editMessages(path: RequestPath, request: Request, given: readonly Message[]) {
  const { api, half, mirrors, posts } = path
  const { session, purpose, model } = request
  if (purpose === "compaction") {
    const rows = await api.context({ sessionID: session })
    if (await posts.guardCompaction(session, rows)) return given
    const entries = toEntries(rows)
    // Where the row is made later, as in 2.1, its event begins the tail.
    const running = entries.at(-1)
    if (running?.kind === "compaction" && isRunning(rows.at(-1))) {
      await beginTail(path, session, running.created, entries.slice(0, -1), model)
    }
  }

  let located = upToLastSent(await mirrors.locate(session, given))
  if (purpose === "turn" && (await posts.guardTurn(session, located.entries.at(-1)))) return given
  if (await path.hasNeighbours()) located = withNeighboursChanges(given, located, (own) => readMessages(own).entries[0])
  const { messages, ...window } = await editCompacted(path, request, given, located)
  return applyProjection(messages, window, await half.prepare({ ...request, entries: window.entries }))
}

/** Edits what the host still sends from before the compaction that the window begins with. */
async function editCompacted(path: RequestPath, request: Request, messages: readonly Message[], located: Located) {
  const { entries, owners } = located
  const first = entries[0] ?? path.mirrors.peek(request.session)?.[0]
  if (first?.kind !== "compaction" || !first.done) return { ...located, messages }
  const withTail = (tailText: string) => [{ ...first, tailText }, ...entries.slice(1)]
  if (!isNative(first)) {
    const at = owners.indexOf(0)
    const checkpoint = messages[at] && (await path.checkpoints.edit(request.session, messages[at], first.created))
    if (!checkpoint) return { ...located, messages }
    return { entries: withTail(tailOf(checkpoint)), owners, messages: messages.with(at, checkpoint) }
  }
  const known = owners.findIndex((owner) => owner >= 0)
  const count = known < 0 ? messages.length : known
  const older = await editNativelyCompacted(path, request, messages.slice(0, count), first.created)
  const text = readMessages(older).entries.map((entry) => entryText(entry))
  return {
    entries: withTail(text.join("\n")),
    owners: [...older.map(() => 0), ...owners.slice(count)],
    messages: [...older, ...messages.slice(count)],
  }
}

async function editNativelyCompacted(path: RequestPath, request: Request, given: readonly Message[], at: number) {
  const { api, half, checkpoints } = path
  const { session } = request
  const outline = await checkpoints.outline(session, at, async () => (await api.context({ sessionID: session }))[0])
  if (!outline) return cropByContent(path, session, given)
  const located = alignWith(outline, readMessages(given))
  const [first] = located.entries
  const compacted = first?.kind === "compaction" ? first.created : undefined
  const messages = await Promise.all(given.map((message) => checkpoints.edit(session, message, compacted)))
  const projected = await half.prepare({ ...request, purpose: "aside", entries: located.entries })
  const hasSteps = given.some(({ role, id }) => role === "assistant" && id !== undefined)
  return applyProjection(messages, located, withoutIds(projected, hasSteps))
}

/** Follows compactions by their events too, since one that was prepared ahead of time runs no hook. */
export function followCompaction(path: RequestPath, event: HostEvent): Promise<void> | undefined {
  if (event.type === "session.compaction.started") {
    const { sessionID } = event.data
    const entries = path.mirrors.peek(sessionID)
    const model = entries?.findLast((entry) => entry.kind === "step")?.model
    const isLate = entries?.some((entry) => entry.kind === "compaction" && entry.created >= event.created)
    return entries && model && !isLate ? beginTail(path, sessionID, event.created, entries, model) : undefined
  }
  if (event.type === "session.compaction.failed")
    return path.checkpoints.finish(event.data.sessionID, async () => undefined)
  if (event.type !== "session.compaction.ended") return undefined
  const { sessionID } = event.data
  return path.checkpoints.finish(sessionID, async () => (await path.api.context({ sessionID }))[0])
}

const isRunning = (row: Row | undefined): boolean => row?.type === "compaction" && row.status === "running"

function beginTail(path: RequestPath, session: string, at: number, entries: readonly Entry[], model: ModelRef) {
  const { half, checkpoints } = path
  return checkpoints.begin(session, at, async () => {
    await half.beforeCompaction(session, entries, model).catch((error) => half.fault(session, error))
    const offered = { prune: true, recall: true }
    return { entries, projected: await half.prepare({ session, purpose: "tail", entries, model, offered }) }
  })
}

/** The same for every purpose, so that a compaction or an aside reads the turn's cached prefix. */
async function editPrompt(half: ServerHalf, request: HookRequest, purpose: Purpose): Promise<OfferedTools> {
  const assists = await half.assists(request.sessionID)
  const { system, tools } = request
  const offered = { prune: false, recall: false }
  for (const { name, description, schema } of half.tools) {
    const tool = tools[name]
    // Another plugin may have a tool of the same name.
    if (!tool?.description.includes(description)) continue
    if (!assists) delete tools[name]
    // The registered schema takes any object, so that input which `run` can repair gets that far.
    else tool.input = schema as typeof tool.input
    offered[name] = assists
  }
  if (assists) request.system = [...system, { type: "text", text: half.systemNote(offered) }]
  if (purpose === "turn") half.sawPrompt(request.sessionID, promptReader(system, tools, request.agent))
  return offered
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
