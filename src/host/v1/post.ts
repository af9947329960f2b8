import type { TextPartInput, UserMessage } from "@opencode-ai/sdk/v2"
import { Refusal } from "../../app/errors.ts"
import { ANSWER_MARK, splitCopy } from "../../core/transcript/copy.ts"
import { type Api, sessionUrl, unlessMissing } from "./api.ts"
import type { Catalog } from "./catalog.ts"
import type { Message } from "./message.ts"

/** What a session runs on. Every prompt sets it anew, and falls back to defaults for what it leaves out. */
export type Selection = Partial<Pick<UserMessage, "agent" | "model">>

/** Text that is shown and never sent. */
export const answerPart = (text: string): TextPartInput => ({
  type: "text",
  text: `${ANSWER_MARK} ${text}`,
  ignored: true,
})

/** The TUI does not show a synthetic part, so a copy's marker goes in one. */
export function copyParts(text: string): TextPartInput[] {
  const { shown, marker } = splitCopy(text)
  const metadata = { ctree: "copy" }
  const words: TextPartInput = { type: "text", text: shown, metadata }
  return marker ? [words, { type: "text", text: marker, synthetic: true, metadata }] : [words]
}

/** Read from the last user message, as the TUI does: a fork has no selection of its own yet. */
export async function selectionOf(api: Api, catalog: Catalog, session: string): Promise<Selection> {
  const [last] = await api.messages(session, 1)
  const prompt =
    last?.info.role === "assistant" ? await api.message(session, last.info.parentID).catch(unlessMissing) : last
  const { agent, model } = prompt?.info.role === "user" ? prompt.info : await ownSelection(api, session)
  // An imported session can name an agent that is not here, and the host would refuse the message.
  return { agent: (await catalog.agents()).some(({ name }) => name === agent) ? agent : undefined, model }
}

async function ownSelection(api: Api, session: string): Promise<Selection> {
  const { agent, model } = await api.session(session)
  const variant = model?.variant === "default" ? undefined : model?.variant
  return { agent, model: model && { providerID: model.providerID, modelID: model.id, variant } }
}

/** Why a message cannot be added now, if it cannot. */
export async function obstacleToPosting(api: Api, session: string): Promise<"busy" | "reverted" | undefined> {
  const [busy, { revert }] = await Promise.all([api.isBusy(session), api.session(session)])
  // A running turn would answer the message, and any message makes OpenCode's own undo final.
  return busy ? "busy" : revert && "reverted"
}

const OBSTACLES = {
  busy: "The session is busy. Wait for the reply, or stop it.",
  reverted: "OpenCode's own undo is pending in this session. Redo it, or send a message to make it final.",
}

/** Adds a user message to an idle session without starting a reply. */
export async function post(
  api: Api,
  session: string,
  parts: TextPartInput | TextPartInput[],
  selection: Selection,
): Promise<Message> {
  const obstacle = await obstacleToPosting(api, session)
  if (obstacle) throw new Refusal(OBSTACLES[obstacle])
  return api.send("POST", `${sessionUrl(session)}/message`, { noReply: true, ...promptBody(parts, selection) })
}

export const promptBody = (parts: TextPartInput | TextPartInput[], { agent, model }: Selection) => ({
  agent,
  model: model && { providerID: model.providerID, modelID: model.modelID },
  variant: model?.variant,
  parts: [parts].flat(),
})
