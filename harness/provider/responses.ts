import { type Content, readContent, resultMessage, textOf } from "./content.ts"
import { namedEvent } from "./stream.ts"
import type { Completion, Format, Message, Prompt } from "./types.ts"

type Item = { id?: string } & (
  | { type?: "message"; role: "system" | "developer" | "user" | "assistant"; content: Content }
  | { type: "reasoning"; summary?: { text: string }[]; encrypted_content?: string }
  | { type: "function_call"; call_id: string; name: string; arguments: string }
  | { type: "function_call_output"; call_id: string; output: Content }
  | { type: "compaction"; encrypted_content: string }
  | { type: "compaction_trigger" | "item_reference" }
)

interface WireBody {
  instructions?: string
  input?: Item[]
  tools?: { name: string; description?: string; parameters?: unknown }[]
}

/** OpenAI's `responses` format, with nothing stored at the provider. */
export const responses: Format = {
  wire: "responses",
  read,
  refusal,
  asksToCompact: ({ input = [] }: WireBody) => input.at(-1)?.type === "compaction_trigger",
  content: (completion) => [
    namedEvent("response.created", { response: headOf(completion) }),
    ...itemsOf(completion).flatMap(({ item, empty, deltas }, output_index) => [
      namedEvent("response.output_item.added", { output_index, item: { ...item, ...empty } }),
      ...deltas.map(([type, fields]) => namedEvent(`response.${type}`, { item_id: item.id, output_index, ...fields })),
      namedEvent("response.output_item.done", { output_index, item }),
    ]),
  ],
  ending(completion) {
    const { input, output, reasoning, cacheRead, cacheWrite } = completion.usage
    const prompt = input + cacheRead + cacheWrite
    const status = completion.finish === "length" ? "incomplete" : "completed"
    const response = {
      ...headOf(completion),
      status,
      incomplete_details: status === "incomplete" ? { reason: "max_output_tokens" } : null,
      output: itemsOf(completion).map(({ item }) => item),
      usage: {
        input_tokens: prompt,
        input_tokens_details: { cached_tokens: cacheRead, cache_write_tokens: cacheWrite },
        output_tokens: output + reasoning,
        output_tokens_details: { reasoning_tokens: reasoning },
        total_tokens: prompt + output + reasoning,
      },
    }
    return [namedEvent(`response.${status}`, { response })]
  },
  error: (message) => ({ error: { type: "invalid_request_error", message, param: "input", code: null } }),
}

const headOf = ({ serial, model }: Completion) => ({ id: `resp_${serial}`, created_at: 1, model })

interface Streamed {
  item: { id: string; type: string; [more: string]: unknown }
  /** The fields as they are before the deltas. */
  empty: object
  deltas: [type: string, fields: object][]
}

function itemsOf({ serial, reasoning, signature, text, calls, compacts }: Completion): Streamed[] {
  if (compacts) {
    const encrypted_content = Buffer.from(text.join("")).toString("base64")
    return [{ item: { id: `cmp_${serial}`, type: "compaction", encrypted_content }, empty: {}, deltas: [] }]
  }
  // An id says which step made the item, and with "r" that the step reasoned.
  const step = `${serial}${reasoning.length ? "r" : ""}`
  const summary = { type: "summary_text", text: reasoning.join("") }
  const thought: Streamed = {
    item: { id: `rs_${step}`, type: "reasoning", summary: [summary], encrypted_content: signature },
    empty: { summary: [] },
    deltas: [
      ["reasoning_summary_part.added", { summary_index: 0, part: { ...summary, text: "" } }],
      ...reasoning.map((delta): [string, object] => ["reasoning_summary_text.delta", { summary_index: 0, delta }]),
      ["reasoning_summary_part.done", { summary_index: 0, part: summary }],
    ],
  }
  const content = [{ type: "output_text", text: text.join(""), annotations: [] }]
  const prose: Streamed = {
    item: { id: `msg_${step}`, type: "message", role: "assistant", status: "completed", content },
    empty: { content: [] },
    deltas: text.map((delta) => ["output_text.delta", { content_index: 0, delta }]),
  }
  const called = calls.map(({ id, name, input }, index): Streamed => {
    const delta = JSON.stringify(input)
    return {
      item: {
        id: `fc_${step}_${index}`,
        type: "function_call",
        call_id: id,
        name,
        arguments: delta,
        status: "completed",
      },
      empty: { arguments: "" },
      deltas: [["function_call_arguments.delta", { delta }]],
    }
  })
  return [...(reasoning.length ? [thought] : []), ...(text.length ? [prose] : []), ...called]
}

function refusal({ input = [] }: WireBody): string | undefined {
  const stepOf = (item: Item | undefined) => /^(?:rs|msg|fc)_(\d+r)/.exec(item?.id ?? "")?.[1]
  const reasoned = new Set(input.filter((item) => item.type === "reasoning").map(stepOf))
  for (const [index, item] of input.entries()) {
    const step = stepOf(item)
    if (item.type === "item_reference") return `item ${item.id} is referred to, but nothing is stored`
    if (step && !reasoned.has(step)) return `item ${item.id} came without its required reasoning item`
    if (item.type !== "reasoning") continue
    if (!item.encrypted_content) return `reasoning item ${index} has no encrypted content, and nothing is stored`
    const next = input[index + 1]
    const isFollowed = next && readItem(next)?.role === "assistant" && (stepOf(next) ?? step) === step
    if (item.id && !isFollowed) return `reasoning item ${item.id} came without its required following item`
  }
  return undefined
}

function read({ instructions, input = [], tools = [] }: WireBody): Prompt {
  const system = instructions ? [instructions] : []
  const messages: Message[] = []
  for (const item of input) {
    const message = readItem(item)
    const last = messages.at(-1)
    if (!message) continue
    if (!last && message.role === "system" && item.type !== "compaction") system.push(textOf(message.parts))
    // One step is several items.
    else if (message.role === "assistant" && last?.role === "assistant") last.parts.push(...message.parts)
    else messages.push(message)
  }
  return {
    system: system.join("\n"),
    tools: tools.map(({ name, description = "", parameters }) => ({ name, description, schema: parameters })),
    messages,
  }
}

function readItem(item: Item): Message | undefined {
  switch (item.type) {
    case undefined:
    case "message":
      return { role: item.role === "developer" ? "system" : item.role, parts: readContent(item.content) }
    case "reasoning": {
      const text = (item.summary ?? []).map((part) => part.text).join("\n")
      return { role: "assistant", parts: [{ type: "reasoning", text, signature: item.encrypted_content }] }
    }
    case "function_call": {
      const input: unknown = JSON.parse(item.arguments)
      return { role: "assistant", parts: [{ type: "call", id: item.call_id, name: item.name, input }] }
    }
    case "function_call_output":
      return resultMessage(item.call_id, readContent(item.output))
    case "compaction_trigger":
      return { role: "user", parts: readContent("[compaction trigger]") }
    // The provider can read what is opaque to the host.
    case "compaction":
      return { role: "system", parts: readContent(Buffer.from(item.encrypted_content, "base64").toString()) }
    default:
      return undefined
  }
}
