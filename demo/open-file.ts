import type { Host } from "../harness/host/host.ts"
import { DEFAULT_MODEL, MODELS, type ModelName, splitModel } from "../harness/provider/models.ts"
import { toV2Export } from "../harness/sessions/convert.ts"
import { isV2Export, type SessionExport, type Tokens } from "../harness/sessions/formats.ts"

/** A scripted model with room for the session, so that the first prompt does not set off a compaction. */
export function modelFor(file: SessionExport): ModelName {
  const usage = isV2Export(file)
    ? file.messages.map((message) => message.tokens)
    : file.messages.map(({ info }) => (info.role === "assistant" ? info.tokens : undefined))
  const isLarge = (tokens?: Tokens) =>
    tokens && tokens.input + tokens.cache?.read + tokens.cache?.write > MODELS[DEFAULT_MODEL].context * 0.7
  return usage.some(isLarge) ? "mock/huge" : DEFAULT_MODEL
}

/** Imports an export so that it can be carried on here, and returns the session's id. */
export async function openFile(host: Host, file: SessionExport): Promise<string> {
  // The file's own provider accepted this history, whatever a stricter one would say.
  host.provider.strict = false
  try {
    return await host.importSession(standingAlone(host, file))
  } catch (error) {
    throw new Error(`OpenCode ${host.kind.toUpperCase()} could not import the file.\n${(error as Error).message}`)
  }
}

/** The session's parent, model and agent are not in this home. Each step keeps the model that made it. */
function standingAlone(host: Host, file: SessionExport): SessionExport {
  const model = splitModel(modelFor(file))
  if (host.kind === "v2" || isV2Export(file)) {
    const { info, messages } = isV2Export(file) ? file : toV2Export(file)
    return { info: { ...info, parentID: undefined, fork: undefined, agent: "build", model }, messages }
  }
  // V1 carries on with the model of the last prompt.
  const lastPrompt = file.messages.findLast(({ info }) => info.role === "user")
  const choice = { model: { providerID: model.providerID, modelID: model.id } }
  return {
    info: { ...file.info, parentID: undefined, model },
    messages: file.messages.map((message) =>
      message === lastPrompt ? { ...message, info: { ...message.info, ...choice } } : message,
    ),
  }
}
