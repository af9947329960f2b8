import type { HostEvent, Message, Row, StepRow, ToolPart } from "../../src/host/v2/types.ts"

export const MODEL = { providerID: "mock", id: "big" }
export const TOKENS = { input: 10, output: 2, reasoning: 1, cache: { read: 100, write: 5 } }

export const user = (created: number, text: string, more: object = {}): Row => ({
  type: "user",
  id: `msg_u${created}`,
  time: { created },
  text,
  ...more,
})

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

export const event = (type: string, created: number, data: object = {}): HostEvent =>
  ({ id: `evt_${created}`, type: `session.${type}`, created, data: { sessionID: "ses", ...data } }) as HostEvent

/** The messages that the host gives a hook for these rows. */
export function messagesOf(rows: readonly Row[]): Message[] {
  return rows.flatMap((row): object[] => {
    const { id } = row
    const says = (text: string) => (text ? [{ id, role: "user", content: [{ type: "text", text }] }] : [])
    if (row.type === "user" || row.type === "synthetic") return says(row.text)
    if (row.type === "compaction") return row.status === "completed" ? says(row.summary) : []
    if (row.type === "system") return [{ role: "system", content: [{ type: "text", text: row.text }] }]
    if (row.type !== "assistant" || row.content.length === 0) return []
    const content = row.content.map((part) => (part.type === "tool" ? { type: "tool-call", id: part.id } : part))
    const results = row.content.flatMap((part) =>
      part.type === "tool"
        ? { role: "tool", content: [{ type: "tool-result", id: part.id, result: resultOf(part) }] }
        : [],
    )
    return [{ id, role: "assistant", content }, ...results]
  }) as Message[]
}

function resultOf({ state }: ToolPart): object {
  if (state.status === "error") return { type: "error", value: { error: state.error, content: [] } }
  if (state.status !== "completed") return {}
  const [only, ...more] = state.content
  return only.type === "text" && more.length === 0
    ? { type: "text", value: only.text }
    : { type: "content", value: state.content }
}
