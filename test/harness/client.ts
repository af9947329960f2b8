/** A minimal client for both wire formats, so that the provider can be sent requests that no host would make. */
import type { Message, Provider } from "../../harness/index.ts"
import type { Wire } from "../../harness/provider/models.ts"
import type { Part } from "../../harness/provider/types.ts"

export const user = (text: string): Message => ({ role: "user", parts: [{ type: "text", text }] })
export const result = (id: string): Message => ({ role: "tool", parts: [{ type: "result", id, text: "output" }] })
export const call = (id: string): Part => ({ type: "call", id, name: "read", input: {} })
export const thought = (text: string, signature = "unchecked"): Part => ({ type: "reasoning", text, signature })
export const assistant = (...parts: (Part | string)[]): Message => ({
  role: "assistant",
  parts: parts.map((part) => (typeof part === "string" ? { type: "text", text: part } : part)),
})

interface Options {
  model?: string
  system?: string
  tool?: string
  extra?: object
  signal?: AbortSignal
}

export function client(provider: Provider, wire: Wire) {
  function post(messages: Message[], options: Options = {}): Promise<Response> {
    const { model = "big", system = "Be brief.", tool = "read", extra, signal } = options
    const [path, prompt] =
      wire === "openai"
        ? ["chat/completions", openaiPrompt(system, tool, messages)]
        : ["messages", anthropicPrompt(system, tool, messages)]
    const body = JSON.stringify({ model, stream: true, ...prompt, ...extra })
    return fetch(`${provider.url}/${path}`, { method: "POST", body, signal })
  }

  return {
    post,
    /** Sends a request and returns the provider's record of it. */
    async ask(messages: Message[], options?: Options) {
      await (await post(messages, options)).text()
      return provider.last()
    },
    /** Has the model think about a conversation, and returns the block as a host would keep it. */
    async think(messages: Message[]): Promise<Part> {
      const reasoning = crypto.randomUUID()
      provider.script({ reasoning, text: "ok" })
      const stream = await (await post(messages)).text()
      return thought(reasoning, /"signature":"(.+?)"/.exec(stream)?.[1])
    },
  }
}

function openaiPrompt(system: string, tool: string, messages: Message[]) {
  const encode = ({ role, parts }: Message) =>
    parts[0]?.type === "result"
      ? { role, tool_call_id: parts[0].id, content: parts[0].text }
      : {
          role,
          content: parts.filter((part) => part.type === "text"),
          reasoning_content: parts.find((part) => part.type === "reasoning")?.text,
          tool_calls: parts
            .filter((part) => part.type === "call")
            .map(({ id, name }) => ({ id, type: "function", function: { name, arguments: "{}" } })),
        }
  return {
    tools: [{ type: "function", function: { name: tool } }],
    messages: [{ role: "system", content: system }, ...messages.map(encode)],
  }
}

function anthropicPrompt(system: string, tool: string, messages: Message[]) {
  function encode(part: Part) {
    if (part.type === "reasoning") return { type: "thinking", thinking: part.text, signature: part.signature }
    if (part.type === "result") return { type: "tool_result", tool_use_id: part.id, content: part.text }
    return part.type === "call" ? { ...part, type: "tool_use" } : part
  }
  return {
    system,
    tools: [{ name: tool }],
    messages: messages.map(({ role, parts }) => ({
      role: role === "tool" ? "user" : role,
      content: parts.map(encode),
    })),
  }
}
