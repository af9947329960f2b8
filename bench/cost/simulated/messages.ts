/** V2's way from stored rows to the messages that a hook gets, and from those to what a provider reads. */
import { MARKER_LIFE } from "../../../harness/provider/cache.ts"
import type { Message, Part, Prompt } from "../../../harness/provider/types.ts"
import type { V2Content, V2Message, V2Model } from "../../../harness/sessions/formats.ts"
import { textOf } from "../script.ts"
import { checkpointText } from "./compaction.ts"

type HookPart =
  | { type: "text" | "reasoning"; text: string }
  | { type: "tool-call"; id: string; name: string; input: unknown }
  | { type: "tool-result"; id: string; name: string; result: { type: string; value: unknown } }

export interface HookMessage {
  id?: string
  role: Message["role"]
  content: HookPart[]
  metadata?: unknown
}

export interface HookRequest {
  sessionID: string
  agent: string
  model: V2Model
  system: { type: "text"; text: string }[]
  tools: Record<string, { description: string; input: unknown }>
  messages: HookMessage[]
  options: object
}

export const userMessage = (text: string): HookMessage => ({ role: "user", content: [{ type: "text", text }] })

export function messagesOf(row: V2Message): HookMessage[] {
  const { id, type, text = "", content = [], metadata } = row
  if (type === "user") return [{ id, ...userMessage(text) }]
  if (type === "compaction") return [{ id, ...userMessage(checkpointText(row)), metadata }]
  if (type !== "assistant") return []
  const said = content.map((part): HookPart => {
    if (part.type !== "tool") return { type: part.type, text: part.text }
    return { type: "tool-call", id: part.id, name: part.name, input: part.state.input }
  })
  return [{ id, role: "assistant", content: said }, ...content.flatMap(resultMessage)]
}

function resultMessage(part: V2Content): HookMessage[] {
  if (part.type !== "tool") return []
  const { id, name, state } = part
  const result = state.error
    ? { type: "error", value: { error: state.error, content: [] } }
    : { type: "text", value: textOf(state.content ?? []) }
  return [{ role: "tool", content: [{ type: "tool-result", id, name, result }] }]
}

/** Turns requests into prompts. Equal parts come out as the same object, which the provider then measures once. */
export class PromptWriter {
  private readonly unchanged = new WeakMap<HookPart, Part>()
  private readonly results = new Map<string, Part & { type: "result" }>()
  private readonly texts = new Map<string, Part>()

  write({ system, tools, messages: given }: HookRequest): Prompt {
    const messages = given.map(({ role, content }) => ({ role, parts: content.map((part) => this.partOf(part)) }))
    const life = MARKER_LIFE["5m"]
    const last = messages.at(-1)?.parts.pop()
    // A copy, so that an equal part earlier in the request is not marked too.
    const marked = last ? [{ ...last }] : []
    messages.at(-1)?.parts.push(...marked)
    return {
      system: system.map(({ text }) => text).join("\n"),
      tools: Object.entries(tools).map(([name, { description, input }]) => ({ name, description, schema: input })),
      messages,
      // V2 marks the last tool, the first and last parts of the system prompt, and the last message.
      markers: {
        tools: life,
        system: system.map(({ text }, at) => ({ text, life: at === 0 || at === system.length - 1 ? life : undefined })),
        parts: new Map(marked.map((part) => [part, life])),
      },
    }
  }

  private partOf(part: HookPart): Part {
    if (part.type === "tool-result") {
      const { type, value } = part.result
      const text = typeof value === "string" ? value : type === "content" ? textOf(value as []) : JSON.stringify(value)
      const known = this.results.get(part.id)
      if (known?.text === text) return known
      this.results.set(part.id, { type: "result", id: part.id, text })
      return this.partOf(part)
    }
    if (part.type === "text") return this.texts.getOrInsertComputed(part.text, (text) => ({ type: "text", text }))
    return this.unchanged.getOrInsertComputed(part, () =>
      part.type === "tool-call"
        ? { type: "call", id: part.id, name: part.name, input: part.input }
        : { type: "reasoning", text: part.text },
    )
  }
}
