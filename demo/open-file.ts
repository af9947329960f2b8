import type { Host } from "../harness/host/host.ts"
import { ONE_PIXEL_PNG } from "../harness/host/tools.ts"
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
  return discreetly(`OpenCode ${host.kind.toUpperCase()} could not import the file`, () =>
    host.importSession(standingAlone(host, withStandIns(file))),
  )
}

/** The host's errors quote what they reject, which may be private. Only the number of the message is passed on. */
export async function discreetly<Value>(failure: string, task: () => Promise<Value>): Promise<Value> {
  try {
    return await task()
  } catch (error) {
    const place = /\[\\?"messages\\?"\]\[(\d+)\]/.exec(String(error))?.[1]
    const where = place === undefined ? "" : `, at message ${Number(place) + 1}`
    throw new Error(`${failure}${where}. Export the session again with "opencode export", and open it unedited.`)
  }
}

const TEXT_TYPES = ["text/plain", "application/x-directory"]

const isBase64 = (data: string) => data.length % 4 === 0 && /^[a-z\d+/]+={0,2}$/i.test(data) && !/redacted/i.test(data)

/** Scrubbing an export leaves attachments that a host refuses to import or to send. Each gets a stand-in. */
function withStandIns(file: SessionExport): SessionExport {
  function mend(_key: string, value: { mime?: unknown; [field: string]: unknown } | null) {
    if (typeof value?.mime !== "string") return value
    const field = ["url", "uri", "data"].find((name) => typeof value[name] === "string")
    if (!field) return value
    const isText = TEXT_TYPES.includes(value.mime)
    const [, scheme, data = ""] = /^(data:[^,]*;base64,|(?:file|https?):)?(.*)$/s.exec(String(value[field])) ?? []
    if (scheme?.endsWith(":") || ((scheme || field === "data") && isBase64(data))) return value
    const [mime, standIn] = isText ? [value.mime, btoa("[redacted]")] : ["image/png", ONE_PIXEL_PNG]
    return { ...value, mime, [field]: field === "data" ? standIn : `data:${mime};base64,${standIn}` }
  }
  return JSON.parse(JSON.stringify(file, mend))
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
