import { MARKER_LIFE } from "./cache.ts"
import { liftResults, resultMessage } from "./content.ts"
import { namedEvent as event } from "./stream.ts"
import type { Completion, Format, Markers, Part, Prompt } from "./types.ts"

const MOST_MARKERS = 4

interface Marked {
  cache_control?: { ttl?: keyof typeof MARKER_LIFE }
}

type Block = Marked &
  (
    | { type: "text"; text: string }
    | { type: "thinking"; thinking: string; signature?: string }
    | { type: "redacted_thinking"; data: string }
    | { type: "tool_use"; id: string; name: string; input: unknown }
    | { type: "tool_result"; tool_use_id: string; content?: Content }
    | { type: "image" | "document"; source: unknown }
  )

type Content = string | Block[]

interface WireBody {
  thinking?: { block_binding?: { prefix_mismatch_behavior?: string } }
  system?: Content
  messages?: { role: "user" | "assistant" | "system"; content: Content }[]
  tools?: (Marked & { name: string; description?: string; input_schema?: unknown })[]
}

const FINISH = { stop: "end_turn", calls: "tool_use", length: "max_tokens" }

/** Anthropic's `messages` format. */
export const anthropic: Format = {
  wire: "anthropic",
  read,
  refusal,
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

function refusal({ system, messages = [], tools = [] }: WireBody): string | undefined {
  const all = [...tools, ...blocksIn(system), ...messages.flatMap(({ content }) => blocksIn(content))]
  const count = all.filter(lifeOf).length
  return count > MOST_MARKERS ? `${count} blocks have cache_control, and at most ${MOST_MARKERS} may` : undefined
}

function read({ system, messages = [], tools = [] }: WireBody): Prompt {
  const markers: Markers = {
    tools: tools.map(lifeOf).findLast(Boolean),
    system: blocksIn(system).map((block) => ({ text: textOf([block]), life: lifeOf(block) })),
    parts: new Map(),
  }
  function readMarked(block: Block): Part[] {
    const parts = readBlock(block)
    const [last, life] = [parts.at(-1), lifeOf(block)]
    if (last && life) markers.parts.set(last, life)
    return parts
  }
  return {
    system: textOf(system),
    tools: tools.map(({ name, description = "", input_schema }) => ({ name, description, schema: input_schema })),
    messages: messages.flatMap(({ role, content }) => liftResults(role, blocksIn(content).map(readMarked))),
    markers,
  }
}

function lifeOf({ cache_control }: Marked): number | undefined {
  return cache_control && MARKER_LIFE[cache_control.ttl ?? "5m"]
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
    case "tool_result":
      return resultMessage(block.tool_use_id, blocksIn(block.content).flatMap(readBlock)).parts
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
