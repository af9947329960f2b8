import type { Completion, Format, Message, Part, Prompt } from "./types.ts"

type Block =
  | { type: "text"; text: string }
  | { type: "thinking"; thinking: string; signature?: string }
  | { type: "redacted_thinking"; data: string }
  | { type: "tool_use"; id: string; name: string; input: unknown }
  | { type: "tool_result"; tool_use_id: string; content?: Content }
  | { type: "image" | "document"; source: unknown }

type Content = string | Block[]

interface WireBody {
  thinking?: { block_binding?: { prefix_mismatch_behavior?: string } }
  system?: Content
  messages?: { role: "user" | "assistant" | "system"; content: Content }[]
  tools?: { name: string; description?: string; input_schema?: unknown }[]
}

const FINISH = { stop: "end_turn", calls: "tool_use", length: "max_tokens" }

/** Anthropic's `messages` format. */
export const anthropic: Format = {
  wire: "anthropic",
  read,
  content: (completion) => [
    event("message_start", {
      message: {
        id: "msg_scripted",
        type: "message",
        role: "assistant",
        model: completion.model,
        content: [],
        usage: { ...usageOf(completion), output_tokens: 0 },
      },
    }),
    ...blocksOf(completion).flatMap(({ start, deltas }, index) => [
      event("content_block_start", { index, content_block: start }),
      ...deltas.map((delta) => event("content_block_delta", { index, delta })),
      event("content_block_stop", { index }),
    ]),
  ],
  ending: (completion) => [
    event("message_delta", {
      delta: { stop_reason: FINISH[completion.finish], stop_sequence: null },
      usage: usageOf(completion),
    }),
    event("message_stop", {}),
  ],
  error: (message) => ({ type: "error", error: { type: "invalid_request_error", message } }),
}

/** Whether the request wants thinking blocks that are out of place ignored, instead of a 400. */
export function asksToDropInvalidThinking({ thinking }: WireBody): boolean {
  return thinking?.block_binding?.prefix_mismatch_behavior === "drop_block"
}

function event(type: string, fields: object): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`
}

function usageOf({ usage }: Completion) {
  return {
    input_tokens: usage.input,
    output_tokens: usage.output + usage.reasoning,
    cache_read_input_tokens: usage.cacheRead,
    cache_creation_input_tokens: usage.cacheWrite,
  }
}

function blocksOf({ reasoning, signature, text, calls }: Completion): { start: object; deltas: object[] }[] {
  const thinking = {
    start: { type: "thinking", thinking: "" },
    deltas: [
      ...reasoning.map((thinking) => ({ type: "thinking_delta", thinking })),
      { type: "signature_delta", signature },
    ],
  }
  const prose = { start: { type: "text", text: "" }, deltas: text.map((text) => ({ type: "text_delta", text })) }
  return [
    ...(reasoning.length ? [thinking] : []),
    ...(text.length ? [prose] : []),
    ...calls.map(({ id, name, input }) => ({
      start: { type: "tool_use", id, name, input: {} },
      deltas: [{ type: "input_json_delta", partial_json: JSON.stringify(input) }],
    })),
  ]
}

function read({ system, messages = [], tools = [] }: WireBody): Prompt {
  return {
    system: textOf(system),
    tools: tools.map(({ name, description = "", input_schema }) => ({ name, description, schema: input_schema })),
    messages: messages.flatMap(({ role, content }) => splitResults(role, blocksIn(content))),
  }
}

/** Results travel inside user messages here. They are lifted out in order, so text put before one still shows. */
function splitResults(role: Message["role"], blocks: Block[]): Message[] {
  if (blocks.length === 0) return [{ role, parts: [] }]
  const messages: Message[] = []
  for (const block of blocks) {
    const last = messages.at(-1)
    if (block.type === "tool_result") messages.push({ role: "tool", parts: readBlock(block) })
    else if (last?.role === role) last.parts.push(...readBlock(block))
    else messages.push({ role, parts: readBlock(block) })
  }
  return messages
}

function readBlock(block: Block): Part[] {
  switch (block.type) {
    case "text":
      return [{ type: "text", text: block.text }]
    case "thinking":
      return [{ type: "reasoning", text: block.thinking, signature: block.signature ?? "" }]
    case "redacted_thinking":
      return [{ type: "reasoning", text: "", signature: block.data }]
    case "tool_use":
      return [{ type: "call", id: block.id, name: block.name, input: block.input }]
    case "tool_result": {
      const media = blocksIn(block.content).filter((inner) => inner.type !== "text")
      return [{ type: "result", id: block.tool_use_id, text: textOf(block.content) }, ...media.flatMap(readBlock)]
    }
    default:
      return [{ type: "media", data: JSON.stringify(block.source) }]
  }
}

function blocksIn(content: Content = []): Block[] {
  return typeof content === "string" ? [{ type: "text", text: content }] : content
}

function textOf(content: Content | undefined): string {
  return blocksIn(content)
    .flatMap((block) => (block.type === "text" ? [block.text] : []))
    .join("\n")
}
