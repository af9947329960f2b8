/**
 * A draft runs in a throw-away child session, since nothing else on V2 streams, takes any model, and says why a reply
 * ended. The TUI half makes it, and the server half gives it its real request and clears away what a crash leaves.
 */
import { textMessage } from "./server/apply.ts"
import type { HookRequest, SessionApi } from "./types.ts"

const ID_PREFIX = "ses_ctreedraft"
export const DRAFT_TITLE = "Context tree draft"
/** How long a finished draft is left for its TUI to read and remove. */
export const DRAFT_GRACE_MS = 5_000

export const newDraftID = (): string => ID_PREFIX + crypto.randomUUID().replaceAll("-", "")

export const isDraft = (session: string): boolean => session.startsWith(ID_PREFIX)

/** Carried in the prompt's metadata. As its text, a long one would be compacted before it was sent. */
export type DraftPrompt = { readonly system: string; readonly prompt: string; readonly maxTokens?: number }

export async function fillDraftRequest(api: SessionApi, request: HookRequest): Promise<void> {
  // The host asks again after a reply that was cut off, and that draft has already failed.
  if (request.messages.filter((message) => message.role === "user").length > 1) {
    await api.interrupt({ sessionID: request.sessionID })
  }
  const draft = request.messages.find((message) => message.metadata?.ctreeDraft)?.metadata?.ctreeDraft
  if (!draft) return
  const { system, prompt, maxTokens } = draft as DraftPrompt
  request.tools = {}
  request.system = [{ type: "text", text: system }]
  request.messages = [textMessage(prompt)] as HookRequest["messages"]
  if (maxTokens) request.options.maxTokens = Math.min(maxTokens, request.options.maxTokens ?? maxTokens)
}

/** Removes the drafts whose TUI is gone. One that is running, or has only just started or ended, may still have one. */
export async function sweepDrafts(api: SessionApi, isBusy: (id: string) => Promise<boolean>): Promise<void> {
  const { data } = await api.list({ search: DRAFT_TITLE })
  for (const { id, time } of data) {
    const age = Date.now() - Math.max(time.updated, time.idle ?? 0)
    if (isDraft(id) && age >= DRAFT_GRACE_MS && !(await isBusy(id))) await api.remove({ sessionID: id }).catch(() => {})
  }
}
