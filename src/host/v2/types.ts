import type { Plugin } from "@opencode/plugin"
import type { SessionContext } from "@opencode/plugin/promise/session"
import type { Plugin as TuiPlugin } from "@opencode/plugin/tui"

export type ServerContext = Plugin.Context
export type TuiContext = TuiPlugin.Context
export type Client = TuiContext["client"]

/** The session calls that both halves have. */
export type SessionApi = Omit<ServerContext["session"], "hook">

export type StoredSession = Awaited<ReturnType<SessionApi["get"]>>
export type StoredModel = Awaited<ReturnType<Client["model"]["list"]>>["data"][number]

/** A stored message. Some rows are bookkeeping that no model reads. */
export type Row = Awaited<ReturnType<SessionApi["context"]>>[number]
export type StepRow = Extract<Row, { type: "assistant" }>
export type ToolPart = Extract<StepRow["content"][number], { type: "tool" }>

export type HostEvent = Parameters<Parameters<TuiContext["data"]["listen"]>[0]>[0]["details"]

/** What the `context`, `compaction` and `generate` hooks are given. */
export type HookRequest = SessionContext

/** A message of a request. It has its row's id, but no time and no usage. Each result is a message with no id. */
export type Message = Pick<HookRequest["messages"][number], "id" | "role" | "content" | "metadata">
export type Part = Message["content"][number]

export function sessionOf(event: HostEvent): string | undefined {
  const session = (event.data as { sessionID?: unknown } | undefined)?.sessionID
  return typeof session === "string" ? session : undefined
}

export const endsRun = ({ type }: HostEvent): boolean =>
  type === "session.execution.succeeded" ||
  type === "session.execution.failed" ||
  type === "session.execution.interrupted"
