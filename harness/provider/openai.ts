import { type Content, readContent, resultMessage, textOf } from "./content.ts"
import { dataEvent } from "./stream.ts"
import type { Completion, Format, Message, Part, Prompt } from "./types.ts"

interface WireMessage {
  role: "system" | "developer" | "user" | "assistant" | "tool"
  content?: Content
  reasoning_content?: string
  tool_call_id?: string
  tool_calls?: { id: string; function: { name: string; arguments: string } }[]
}

interface WireBody {
  messages?: WireMessage[]
  tools?: { function: { name: string; description?: string; parameters?: unknown } }[]
}

const FINISH = { stop: "stop", calls: "tool_calls", length: "length" }

/** The OpenAI-compatible `chat/completions` format. */
export const openai: Format = {
  wire: "openai",
  read,
  content: (completion) =>
    [
      { role: "assistant" },
      ...completion.reasoning.map((reasoning_content) => ({ reasoning_content })),
      ...completion.text.map((content) => ({ content })),
      ...completion.calls.map(({ id, name, input }, index) => ({
        tool_calls: [{ index, id, type: "function", function: { name, arguments: JSON.stringify(input) } }],
      })),
    ].map((delta) => chunk(completion, { choices: [{ index: 0, delta, finish_reason: null }] })),
  ending(completion) {
    const { input, output, reasoning, cacheRead, cacheWrite } = completion.usage
    const prompt = input + cacheRead + cacheWrite
    return [
      chunk(completion, {
        choices: [{ index: 0, delta: {}, finish_reason: FINISH[completion.finish] }],
        usage: {
          prompt_tokens: prompt,
          completion_tokens: output + reasoning,
          total_tokens: prompt + output + reasoning,
          prompt_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
          completion_tokens_details: { reasoning_tokens: reasoning },
        },
      }),
      "data: [DONE]\n\n",
    ]
  },
  error: (message) => ({ error: { type: "invalid_request_error", message } }),
}

function chunk({ model }: Completion, fields: object): string {
  return dataEvent({ id: "scripted", object: "chat.completion.chunk", created: 0, model, ...fields })
}

function read({ messages = [], tools = [] }: WireBody): Prompt {
  const all = messages.map(readMessage)
  const system: Part[] = []
  while (all[0]?.role === "system") system.push(...(all.shift()?.parts ?? []))
  return {
    system: textOf(system),
    tools: tools.map(({ function: { name, description = "", parameters } }) => ({
      name,
      description,
      schema: parameters,
    })),
    messages: all,
  }
}

function readMessage(message: WireMessage): Message {
  const content = readContent(message.content)
  if (message.role === "tool") return resultMessage(message.tool_call_id ?? "", content)
  const reasoning: Part[] = message.reasoning_content ? [{ type: "reasoning", text: message.reasoning_content }] : []
  const calls = (message.tool_calls ?? []).map(
    (call): Part => ({
      type: "call",
      id: call.id,
      name: call.function.name,
      input: JSON.parse(call.function.arguments),
    }),
  )
  return { role: message.role === "developer" ? "system" : message.role, parts: [...reasoning, ...content, ...calls] }
}
