import type { Message, Part, Prompt, ProviderRequest } from "./types.ts"

const MEDIA_TOKENS = 1000

export function tokensOf(text: string): number {
  return Math.ceil(text.length / 4)
}

function partText(part: Part): string {
  if (part.type === "call") return `${part.name} ${JSON.stringify(part.input)}`
  return part.type === "media" ? "[media]" : part.text
}

export function messageText(message: Message): string {
  return message.parts.map(partText).join("\n")
}

/** The smallest piece of a prompt that can be cached or compared. */
export interface Block {
  /** Equal for equal content in the same role. */
  identity: string
  tokens: number
  /** The tools and the system prompt have neither. */
  role?: Message["role"]
  part?: Part
  /** Set where the request has a cache marker. */
  markerLife?: number
}

/** A replay sends the same parts thousands of times, so each is measured once. */
const measured = new WeakMap<Part, Block>()

export function partBlock(role: Message["role"], part: Part): Block {
  const known = measured.get(part)
  if (known?.role === role) return known
  const tokens = part.type === "media" ? MEDIA_TOKENS : tokensOf(partText(part))
  const block = { identity: digest(role, JSON.stringify(part)), tokens, role, part }
  measured.set(part, block)
  return block
}

/**
 * A prompt in the order a model reads it. The unit is the part, because a host may join two messages of one role
 * without changing what is read.
 */
export function blocksOf({ tools, system, messages, markers }: Prompt): Block[] {
  const fixed = [
    { text: tools.length ? JSON.stringify(tools) : "", life: markers?.tools },
    ...(markers?.system ?? [{ text: system, life: undefined }]),
  ]
  const blocks = fixed.map(
    ({ text, life }): Block => ({ identity: digest("", text), tokens: tokensOf(text), markerLife: life }),
  )
  for (const { role, parts } of messages) {
    for (const part of parts) {
      const markerLife = markers?.parts.get(part)
      blocks.push(markerLife ? { ...partBlock(role, part), markerLife } : partBlock(role, part))
    }
  }
  return blocks
}

/** Whether `later` begins with all of `earlier`: the same tools, system prompt and messages, and then maybe more. */
export function startsWith(later: Prompt, earlier: Prompt): boolean {
  const blocks = blocksOf(later)
  return blocksOf(earlier).every((block, index) => block.identity === blocks[index]?.identity)
}

/** Extends the digest of a prefix by one more piece. */
export function digest(prefix: string, piece: string): string {
  return Bun.hash(prefix + piece).toString(36)
}

/** The fields of a recorded request that follow from its prompt. */
export function describePrompt(
  prompt: Prompt,
): Pick<ProviderRequest, "kind" | "text" | "lastUserText" | "results" | "tokens" | "initiator"> {
  const lastUser = prompt.messages.findLast((message) => message.role === "user")
  const lastUserText = lastUser ? messageText(lastUser) : ""
  return {
    kind: kindOf(prompt, lastUserText),
    text: prompt.messages.map(messageText).join("\n"),
    lastUserText,
    initiator: initiatorOf(prompt),
    results: prompt.messages.flatMap(({ parts }) =>
      parts.flatMap((part) => (part.type === "result" ? [{ id: part.id, text: part.text }] : [])),
    ),
    tokens: blocksOf(prompt).reduce((sum, block) => sum + block.tokens, 0),
  }
}

export function initiatorOf({ messages }: Prompt): ProviderRequest["initiator"] {
  return messages.findLast(({ role }) => role !== "system")?.role === "user" ? "user" : "agent"
}

/** Neither host marks its own requests, so they are told by their wording. */
function kindOf({ system, tools, messages }: Prompt, lastUserText: string): ProviderRequest["kind"] {
  if (tools.length === 0 && /title generator|You name conversations/i.test(system.slice(0, 300))) return "title"
  const asksForSummary = /<template>[\s\S]*## Objective[\s\S]*<\/template>/.test(lastUserText)
  return asksForSummary && messages.at(-1)?.role === "user" ? "compaction" : "chat"
}
