import type { DraftRequest } from "../../../app/ports.ts"
import type { Model } from "../../../core/model.ts"
import { refOf } from "../../../core/model.ts"
import { CUT_OFF, draftText } from "../../shared/steps.ts"
import { DRAFT_TITLE, type DraftPrompt, newDraftID } from "../draft-session.ts"
import { endsRun, type Row, sessionOf, type TuiContext } from "../types.ts"

const LEAST_OUTPUT_TOKENS = 1024

/** Without the server half the agent's system prompt stays, and ours is sent as the start of the prompt. */
export async function draft(
  { client, data }: TuiContext,
  request: DraftRequest,
  { model, hasServerHalf }: { model: Model | undefined; hasServerHalf: boolean },
): Promise<string> {
  const { signal, system, prompt } = request
  signal.throwIfAborted()
  const sessionID = newDraftID()
  const { promise: failed, reject } = Promise.withResolvers<never>()
  // It can fail before anything awaits it.
  failed.catch(() => {})
  const { promise: ended, resolve } = Promise.withResolvers<void>()
  const abort = () => reject(signal.reason)
  signal.addEventListener("abort", abort)

  let streamed = ""
  const unlisten = data.listen(({ details: event }) => {
    if (sessionOf(event) !== sessionID) return
    if (event.type === "session.text.delta") {
      streamed += event.data.delta
      request.onText(streamed)
    } else if (event.type === "session.step.ended" && event.data.finish === "length") reject(new Error(CUT_OFF))
    // Left alone, the host would retry for minutes, or ask the model to go on.
    else if (event.type === "session.step.failed" || event.type === "session.retry.scheduled") {
      reject(new Error(event.data.error.message))
    } else if (endsRun(event)) resolve()
  })

  try {
    await client.session.create({
      id: sessionID,
      parentID: request.session,
      title: DRAFT_TITLE,
      model: refOf(request.model),
      permissions: [{ action: "*", resource: "*", effect: "deny" }],
    })
    signal.throwIfAborted()
    const ctreeDraft: DraftPrompt = { system, prompt, ...outputLimit(model, system.length + prompt.length) }
    const input = hasServerHalf ? { text: DRAFT_TITLE, metadata: { ctreeDraft } } : { text: `${system}\n\n${prompt}` }
    await client.session.prompt({ sessionID, ...input })
    // The event may be lost in a reconnection, and the long request may time out. Either one will do.
    await Promise.race([failed, ended, client.session.wait({ sessionID }).catch(() => ended)])
    return textOf(await client.session.context({ sessionID }))
  } finally {
    unlisten()
    signal.removeEventListener("abort", abort)
    await client.session.interrupt({ sessionID }).catch(() => {})
    await client.session.remove({ sessionID }).catch(() => {})
  }
}

/** The host fits the limit to the stored prompt, which is not the one that is sent. */
function outputLimit(model: Model | undefined, chars: number): { maxTokens?: number } {
  return model?.window ? { maxTokens: Math.max(LEAST_OUTPUT_TOKENS, Math.floor(model.window - chars / 3.4)) } : {}
}

function textOf(rows: readonly Row[]): string {
  const steps = rows.filter((row) => row.type === "assistant")
  const run = rows.findLast((row) => row.type === "idle")
  const error = steps.find((step) => step.error)?.error ?? run?.error
  if (error) throw new Error(error.message)
  if (steps.some((step) => step.finish === "length")) throw new Error(CUT_OFF)
  const [step] = steps
  if (rows.some((row) => row.type === "compaction")) throw new Error("The input is too long for this model.")
  if (steps.length > 1 || !step) throw new Error("The model did not finish the draft.")
  return draftText(step.content.map((part) => (part.type === "text" ? part.text : "")).join(""), step.finish)
}
