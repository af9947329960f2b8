import type { UserMessage } from "@opencode-ai/sdk/v2"
import type { Message } from "../../src/host/v1/message.ts"

type Fields = Record<string, unknown>

export const text = (text: string, fields: Fields = {}) => ({ type: "text", text, ...fields })

export const tool = (state: Fields, name = "read") => ({
  type: "tool",
  tool: name,
  callID: "call_0",
  state: { status: "completed", input: {}, time: { start: 1, end: 2 }, ...state },
})

function message(id: string, info: Fields, parts: Fields[]): Message {
  const named = parts.map((part, place) => ({ id: `${id}.${place}`, sessionID: "s", messageID: id, ...part }))
  return { info: { id, sessionID: "s", agent: "build", ...info }, parts: named } as unknown as Message
}

/** A V1 user message. Its id is `m` and its time, unless it is one of a tie. */
export const user = (created: number, parts: Fields[], id = `m${created}`) =>
  message(id, { role: "user", time: { created }, model: { providerID: "p", modelID: "m" } }, parts)

export const reply = (created: number, parts: Fields[], info: Fields = {}) =>
  message(
    `m${created}`,
    {
      role: "assistant",
      time: { created, completed: created },
      providerID: "p",
      modelID: "m",
      finish: "stop",
      cost: 0.5,
      tokens: { input: 10, output: 2, reasoning: 1, cache: { read: 30, write: 4 } },
      ...info,
    },
    parts,
  )

export const compaction = (created: number, tailStart?: string, summaryInfo: Fields = {}) => [
  user(created, [{ type: "compaction", auto: true, tail_start_id: tailStart }]),
  reply(created + 1, [text("summary")], { summary: true, parentID: `m${created}`, ...summaryInfo }),
]

export const PROMPT = user(0, []).info as UserMessage
