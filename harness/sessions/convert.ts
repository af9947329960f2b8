import { DEFAULT_MODEL, splitModel } from "../provider/models.ts"
import type { V1Assistant, V1Export, V1Message, V1Part, V2Content, V2Export, V2Message, V2Output } from "./formats.ts"

/**
 * A V1 export in V2's import format. Ids, times, usage and tool names are kept, and so are outputs that V1 had pruned.
 * The session is set to the harness's default model so that it can be prompted.
 */
export function toV2Export({ info, messages }: V1Export): V2Export {
  const steps = messages.map((message) => message.info).filter((info) => info.role === "assistant")
  const total = (figure: (step: V1Assistant) => number) => steps.reduce((sum, step) => sum + figure(step), 0)
  return {
    info: {
      id: info.id,
      projectID: info.projectID,
      title: info.title,
      metadata: info.metadata,
      model: splitModel(DEFAULT_MODEL),
      cost: total((step) => step.cost),
      tokens: {
        input: total((step) => step.tokens.input),
        output: total((step) => step.tokens.output),
        reasoning: total((step) => step.tokens.reasoning),
        cache: { read: total((step) => step.tokens.cache.read), write: total((step) => step.tokens.cache.write) },
      },
      time: { created: info.time.created, updated: info.time.updated },
      location: { directory: info.directory },
    },
    messages: messages.flatMap((message, index) => convertMessage(message, messages[index + 1])),
  }
}

function convertMessage({ info, parts }: V1Message, next: V1Message | undefined): V2Message[] {
  if (info.role === "user") return convertUser({ info, parts })
  if (info.summary) return convertSummary(info, parts)
  const step = convertStep(info, parts)
  if (next?.info.role === "assistant") return [step]
  // V2 ends every run with a row of its own.
  const outcome = !step.error ? "succeeded" : step.error.type === "aborted" ? "interrupted" : "failed"
  return [step, { id: `${info.id}_idle`, type: "idle", outcome, time: { created: endOf(info) } }]
}

/** Gives nothing for a message that no model reads, such as the one that asks for a compaction. */
function convertUser({ info, parts }: V1Message): V2Message[] {
  const text = textOf(parts)
  const files = parts.flatMap((part) => {
    if (part.type !== "file") return []
    const data = /^data:[^,]*;base64,(.*)$/s.exec(part.url)?.[1]
    return data ? [{ data, mime: part.mime, name: part.filename, source: { type: "inline" } }] : []
  })
  if (!text && files.length === 0) return []
  return [{ id: info.id, type: "user", text, ...(files.length ? { files } : {}), time: { created: info.time.created } }]
}

function convertSummary(info: V1Assistant, parts: V1Part[]): V2Message[] {
  if (info.error) return []
  const { id, cost, tokens, time } = info
  const summary = textOf(parts)
  return [
    {
      id,
      type: "compaction",
      status: "completed",
      reason: "auto",
      summary,
      cost,
      tokens,
      time: { created: time.created },
    },
  ]
}

const FINISHES = ["stop", "length", "tool-calls", "content-filter", "error"]

function convertStep(info: V1Assistant, parts: V1Part[]): V2Message {
  const error = info.error && {
    type: info.error.name === "MessageAbortedError" ? "aborted" : "unknown",
    message: info.error.data?.message ?? info.error.name,
  }
  return {
    id: info.id,
    type: "assistant",
    agent: info.agent,
    model: { providerID: info.providerID, id: info.modelID },
    content: parts.flatMap((part) => convertPart(part, info.time.created)),
    finish: error ? "error" : (FINISHES.find((finish) => finish === info.finish) ?? "unknown"),
    error,
    cost: info.cost,
    tokens: info.tokens,
    time: { created: info.time.created, completed: endOf(info) },
  }
}

function convertPart(part: V1Part, stepStart: number): V2Content[] {
  if (part.type === "text") return part.text.trim() ? [{ type: "text", text: part.text }] : []
  if (part.type === "reasoning")
    return [{ type: "reasoning", text: part.text, time: { created: part.time.start, completed: part.time.end } }]
  if (part.type !== "tool") return []

  const { status, input, output = "", error = "Tool execution aborted", attachments = [], metadata, time } = part.state
  const content: V2Output[] = [
    { type: "text", text: output },
    ...attachments.map(({ url, mime, filename }): V2Output => ({ type: "file", uri: url, mime, name: filename })),
  ]
  const start = time?.start ?? stepStart
  return [
    {
      type: "tool",
      id: part.callID,
      name: part.tool,
      time: { created: start, ran: start, completed: time?.end ?? start },
      state:
        status === "completed"
          ? { status, input, content, metadata }
          : { status: "error", input, error: { type: "tool.execution", message: error } },
    },
  ]
}

function textOf(parts: V1Part[]): string {
  return parts.flatMap((part) => (part.type === "text" && !part.ignored ? [part.text] : [])).join("\n\n")
}

function endOf({ time }: V1Assistant): number {
  return time.completed ?? time.created
}
