import { joined } from "../../core/format.ts"
import { refOf } from "../../core/model.ts"
import type { Call, StepEntry } from "../../core/transcript/entry.ts"
import { type Key, resultKey } from "../../core/transcript/key.ts"
import { NO_ATTACHMENTS, toCall } from "../shared/calls.ts"
import { isSigned, toUsage } from "../shared/steps.ts"
import type { StepRow, ToolPart } from "./types.ts"

export function toStep(row: StepRow, key: Key): StepEntry {
  let text = ""
  let reasoning = ""
  let signed = false
  let reasoningTime: StepEntry["reasoningTime"]
  const calls: Call[] = []
  for (const part of row.content) {
    if (part.type === "tool") calls.push(callOf(part, resultKey(key, calls.length)))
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
    model: refOf(row.model),
    status: statusOf(row),
    error: row.error?.message,
    usage: toUsage(row.tokens),
    cost: row.cost ?? 0,
    completed: row.time.completed,
    reasoningTime,
    files: row.snapshot?.files?.length ? row.snapshot.files : undefined,
    snapshots: row.snapshot?.files?.length ? { start: row.snapshot.start, end: row.snapshot.end } : undefined,
  }
}

function statusOf({ error, time, finish }: StepRow): StepEntry["status"] {
  if (error) return error.type === "aborted" ? "aborted" : "failed"
  return time.completed === undefined && finish === undefined ? "running" : "done"
}

function callOf({ id, name, state, time, executed }: ToolPart, key: Key): Call {
  const isOver = state.status === "completed" || state.status === "error"
  let output = state.status === "error" ? state.error.message : ""
  let attachments = NO_ATTACHMENTS
  for (const part of isOver ? (state.content ?? []) : []) {
    if (part.type === "text") output = joined(output, part.text)
    else attachments = [...attachments, { kind: "media", name: part.name ?? part.mime, mime: part.mime, url: part.uri }]
  }
  return toCall({
    key,
    id,
    tool: name,
    input: state.status === "streaming" ? {} : state.input,
    status: state.status === "completed" ? "ok" : isOver ? "error" : "running",
    output,
    attachments,
    metadata: state.status === "streaming" ? undefined : state.metadata,
    isRejected: state.status === "error" && state.error.type === "permission.rejected",
    byProvider: executed || undefined,
    started: state.status === "streaming" ? undefined : (time.ran ?? time.created),
    ended: time.completed,
  })
}
