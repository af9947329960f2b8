import type { Call, StepEntry, Usage } from "../../core/entry.ts"
import { joined } from "../../core/format.ts"
import { type Key, resultKey } from "../../core/key.ts"
import type { StepRow, ToolPart } from "./types.ts"

export function toStep(row: StepRow, key: Key): StepEntry {
  let text = ""
  let reasoning = ""
  let signed = false
  let reasoningTime: StepEntry["reasoningTime"]
  const calls: Call[] = []
  for (const part of row.content) {
    if (part.type === "tool") calls.push(toCall(part, resultKey(key, calls.length)))
    else if (part.type === "text") text = joined(text, part.text)
    else {
      reasoning = joined(reasoning, part.text)
      signed ||= isSigned(part.native)
      const end = part.time?.completed
      if (part.time && end) reasoningTime = { start: reasoningTime?.start ?? part.time.created, end }
    }
  }
  return {
    kind: "step",
    key,
    id: row.id,
    created: row.time.created,
    text,
    reasoning,
    signed,
    calls,
    model: { providerID: row.model.providerID, id: row.model.id },
    status: statusOf(row),
    error: row.error?.message,
    usage: toUsage(row.tokens),
    cost: row.cost ?? 0,
    completed: row.time.completed,
    reasoningTime,
    files: row.snapshot?.files?.length ? row.snapshot.files : undefined,
  }
}

/** A step migrated from V1 has its signature one level down, under the provider's name. */
function isSigned(native: Record<string, unknown> | undefined): boolean {
  const block = (native?.anthropic ?? native?.bedrock ?? native) as Record<string, unknown> | undefined
  return Boolean(block?.signature ?? block?.redactedData)
}

function statusOf({ error, time, finish }: StepRow): StepEntry["status"] {
  if (error) return error.type === "aborted" ? "aborted" : "failed"
  return time.completed === undefined && finish === undefined ? "running" : "done"
}

/** Zeros come from a step that was cut short, and measure nothing. */
function toUsage(tokens: StepRow["tokens"]): Usage | undefined {
  if (!tokens) return undefined
  const { input, output, reasoning, cache } = tokens
  if (input + output + cache.read + cache.write === 0) return undefined
  return { input, output, reasoning, cacheRead: cache.read, cacheWrite: cache.write }
}

function toCall({ name: tool, state, time }: ToolPart, key: Key): Call {
  if (state.status === "streaming") return { key, tool, input: {}, status: "running", output: "", images: 0 }
  let output = state.status === "error" ? state.error.message : ""
  let images = 0
  for (const part of state.status === "running" ? [] : (state.content ?? [])) {
    if (part.type === "text") output = joined(output, part.text)
    else images++
  }
  // The second spelling is that of a call migrated from V1.
  const child = tool === "subagent" || tool === "task" ? (state.metadata?.sessionID ?? state.metadata?.sessionId) : null
  return {
    key,
    tool,
    input: state.input,
    status: state.status === "completed" ? "ok" : state.status,
    output,
    images,
    started: time.ran ?? time.created,
    ended: time.completed,
    child: typeof child === "string" ? child : undefined,
  }
}
