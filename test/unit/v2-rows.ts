import type { Row, StepRow, ToolPart } from "../../src/host/v2/types.ts"

export { event, messagesOf, user } from "../../harness/sessions/v2-hooks.ts"

export const MODEL = { providerID: "mock", id: "big" }
export const TOKENS = { input: 10, output: 2, reasoning: 1, cache: { read: 100, write: 5 } }

export const synthetic = (created: number, text: string, more: object = {}): Row => ({
  type: "synthetic",
  id: `msg_s${created}`,
  time: { created },
  text,
  ...more,
})

export const idle = (created: number): Row => ({
  type: "idle",
  id: `msg_i${created}`,
  time: { created },
  outcome: "succeeded",
})

export const compaction = (created: number, more: object = {}): Row => ({
  type: "compaction",
  id: `msg_c${created}`,
  time: { created },
  status: "completed",
  reason: "manual",
  summary: "So far.",
  ...more,
})

export const call = (text: string, id = "call"): ToolPart => ({
  type: "tool",
  id,
  name: "read",
  time: { created: 1 },
  state: { status: "completed", input: { path: "a" }, content: [{ type: "text", text }] },
})

export const failedCall = (message: string, id = "call"): ToolPart => ({
  ...call("", id),
  state: { status: "error", input: { path: "a" }, error: { type: "tool.execution", message } },
})

export const step = (
  created: number,
  content: (StepRow["content"][number] | string)[],
  more: object = {},
): StepRow => ({
  type: "assistant",
  id: `msg_a${created}`,
  agent: "build",
  model: MODEL,
  time: { created, completed: created + 1 },
  content: content.map((part) => (typeof part === "string" ? { type: "text", text: part } : part)),
  finish: content.some((part) => typeof part !== "string" && part.type === "tool") ? "tool-calls" : "stop",
  cost: 0.5,
  tokens: TOKENS,
  ...more,
})
