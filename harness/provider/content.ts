/** What several wire formats read in the same way. */
import type { Message, Part } from "./types.ts"

/** Text, or a list of blocks in which any without text is an image or a file. */
export type Content = string | null | undefined | { type: string; text?: string }[]

export function readContent(content: Content): Part[] {
  // An empty string is how the chat format says "no text" beside tool calls.
  if (!content) return []
  if (typeof content === "string") return [{ type: "text", text: content }]
  return content.map((block) =>
    block.type.endsWith("text")
      ? { type: "text", text: block.text ?? "" }
      : { type: "media", data: JSON.stringify(block) },
  )
}

export function textOf(parts: readonly Part[]): string {
  return parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")
}

export function resultMessage(id: string, content: Part[]): Message {
  const media = content.filter((part) => part.type === "media")
  return { role: "tool", parts: [{ type: "result", id, text: textOf(content) }, ...media] }
}

/** For formats whose results travel inside user messages. Blocks keep their order, so text before a result shows. */
export function liftResults(role: Message["role"], blocks: Part[][]): Message[] {
  if (blocks.length === 0) return [{ role, parts: [] }]
  const messages: Message[] = []
  for (const parts of blocks) {
    const last = messages.at(-1)
    if (parts[0]?.type === "result") messages.push({ role: "tool", parts })
    else if (last?.role === role) last.parts.push(...parts)
    else messages.push({ role, parts })
  }
  return messages
}
