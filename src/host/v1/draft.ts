import type { Session } from "@opencode-ai/sdk/v2"
import type { DraftRequest } from "../../app/ports.ts"
import { stopTogether } from "../../core/tasks.ts"
import { draftText } from "../shared/steps.ts"
import { type Api, sessionUrl, unlessMissing } from "./api.ts"
import type { Catalog } from "./catalog.ts"
import { toEntries } from "./entries.ts"
import type { Message } from "./message.ts"

const HELPER_TITLE = "context-tree draft"
const HEARTBEAT_MS = 4_000
/** A helper that has missed this much of its heartbeat has lost its owner. */
export const ABANDONED_MS = 20_000

export const isHelper = (session: Session): boolean => session.metadata?.ctreeDraft !== undefined

export const isDraftPrompt = (message: Message | undefined): boolean =>
  message?.parts.some((part) => part.type === "text" && part.metadata?.ctree === "draft") ?? false

/** V1 can ask a model only within a session, so a draft is the one turn of a helper session that is then deleted. */
export async function draft(api: Api, catalog: Catalog, request: DraftRequest): Promise<string> {
  const { signal, model } = request
  signal.throwIfAborted()
  // The default agent may be one that plans, whose reminder would come with the prompt.
  const agent = (await catalog.agents()).find(({ name }) => name === "build")?.name
  const helper = await api.send<Session>("POST", "/session", {
    parentID: request.session,
    title: HELPER_TITLE,
    metadata: { ctreeDraft: 0 },
    permission: [{ permission: "*", pattern: "*", action: "deny" }],
  })
  const url = sessionUrl(helper.id)
  const beat = () => api.send("PATCH", url, { metadata: { ctreeDraft: Date.now() } }).catch(ignore)
  const heartbeat = setInterval(beat, HEARTBEAT_MS)
  const stopStreaming = streamText(api, helper.id, request.onText)
  sweepHelpers(api, helper.time.created).catch(ignore)
  try {
    signal.throwIfAborted()
    const turn = api.send("POST", `${url}/message`, {
      agent,
      model: { providerID: model.providerID, modelID: model.id },
      system: request.system,
      parts: [{ type: "text", text: request.prompt, metadata: { ctree: "draft" } }],
    })
    await abortable(turn, signal, () => api.abort(helper.id))
    signal.throwIfAborted()
    return finishedText(await api.messages(helper.id))
  } finally {
    clearInterval(heartbeat)
    stopStreaming()
    // If this fails, a later sweep does it.
    await removeHelper(api, helper.id).catch(ignore)
  }
}

/** The abort is repeated, since one that arrives before the turn has started does nothing. */
async function abortable(turn: Promise<unknown>, signal: AbortSignal, abort: () => Promise<void>): Promise<void> {
  let repeat: ReturnType<typeof setInterval> | undefined
  const start = () => {
    abort().catch(ignore)
    repeat = setInterval(() => abort().catch(ignore), 100)
  }
  signal.addEventListener("abort", start, { once: true })
  try {
    await turn
  } catch (error) {
    signal.throwIfAborted()
    throw error
  } finally {
    signal.removeEventListener("abort", start)
    clearInterval(repeat)
  }
}

function streamText(api: Api, helper: string, onText: (text: string) => void): () => void {
  // Deltas do not say whether they are text or reasoning.
  const texts = new Map<string, string>()
  const show = (partID: string, text: string) => {
    texts.set(partID, text)
    if (text) onText([...texts.values()].join("\n"))
  }
  return stopTogether(
    api.on("message.part.updated", ({ properties: { part } }) => {
      if (part.sessionID !== helper) return
      if (part.type === "step-start") texts.clear()
      else if (part.type === "text" && part.time) show(part.id, part.text)
    }),
    api.on("message.part.delta", ({ properties: { partID, delta } }) => {
      const text = texts.get(partID)
      if (text !== undefined) show(partID, text + delta)
    }),
  )
}

/** The first reply, since the host may go on to compact a helper that filled the window. */
function finishedText(messages: readonly Message[]): string {
  const reply = messages.find(({ info }) => info.role === "assistant")
  if (reply?.info.role !== "assistant") throw new Error("The model did not reply.")
  // A retry after a broken stream adds to the same message.
  const lastTry = reply.parts.findLastIndex((part) => part.type === "step-start")
  const [step] = toEntries([{ info: reply.info, parts: reply.parts.slice(lastTry + 1) }])
  if (step?.kind !== "step" || step.error) throw new Error(step?.kind === "step" ? step.error : "The draft failed.")
  return draftText(step.text, reply.info.finish)
}

async function removeHelper(api: Api, id: string): Promise<void> {
  if (await api.isBusy(id)) await api.abort(id)
  await api.send("DELETE", sessionUrl(id)).catch(unlessMissing)
}

/**
 * Deletes the helpers of crashed processes, and returns how many others there are. `now` is by the server's clock.
 * Being idle proves nothing: two OpenCodes share one database, and neither sees the other's turns.
 */
export async function sweepHelpers(api: Api, now: number): Promise<number> {
  const helpers = (await api.get<Session[]>("/session", { scope: "project", search: HELPER_TITLE })).filter(isHelper)
  const abandoned = helpers.filter(({ time }) => now - time.updated > ABANDONED_MS)
  for (const { id } of abandoned) await removeHelper(api, id)
  return helpers.length - abandoned.length
}

function ignore(): void {}
