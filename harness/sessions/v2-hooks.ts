// What V2 hands to a plugin, for driving its adapter without a host.
import type { HostEvent, Message, Row, ToolPart } from "../../src/host/v2/types.ts"

export const user = (created: number, text: string, more: object = {}): Row => ({
  type: "user",
  id: `msg_u${created}`,
  time: { created },
  text,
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
