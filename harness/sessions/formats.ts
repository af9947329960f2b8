/** The shapes in which the two hosts store and export sessions, as far as the harness reads or writes them. */

export interface Tokens {
  input: number
  output: number
  reasoning: number
  cache: { read: number; write: number }
}

export interface V1ToolState {
  status: "pending" | "running" | "completed" | "error"
  input: Record<string, unknown>
  output?: string
  error?: string
  title?: string
  metadata?: Record<string, unknown>
  attachments?: { mime: string; url: string; filename?: string }[]
  time?: { start: number; end?: number; compacted?: number }
}

export type V1Part = { id: string; sessionID: string; messageID: string } & V1PartBody

export type V1PartBody =
  | { type: "text"; text: string; ignored?: boolean; synthetic?: boolean }
  | { type: "reasoning"; text: string; time: { start: number; end?: number } }
  | { type: "tool"; tool: string; callID: string; state: V1ToolState }
  | { type: "file"; mime: string; url: string; filename?: string }
  | { type: "compaction"; auto?: boolean }
  | { type: "step-start" }
  | { type: "step-finish"; reason: string; cost: number; tokens: Tokens }

interface V1Common {
  id: string
  sessionID: string
  agent: string
  time: { created: number; completed?: number }
}

export interface V1User extends V1Common {
  role: "user"
  model: { providerID: string; modelID: string; variant?: string }
}

export interface V1Assistant extends V1Common {
  role: "assistant"
  parentID: string
  mode: string
  providerID: string
  modelID: string
  variant?: string
  path: { cwd: string; root: string }
  cost: number
  tokens: Tokens
  finish?: string
  summary?: boolean
  error?: { name: string; data?: { message?: string } }
}

export interface V1Message {
  info: V1User | V1Assistant
  parts: V1Part[]
}

export interface V1Session {
  id: string
  slug: string
  projectID: string
  directory: string
  title: string
  version: string
  parentID?: string
  metadata?: Record<string, unknown>
  time: { created: number; updated: number; archived?: number }
}

export interface V1Export {
  info: V1Session
  messages: V1Message[]
}

export interface V2Model {
  providerID: string
  id: string
  variant?: string
}

export type V2Output = { type: "text"; text: string } | { type: "file"; uri: string; mime: string; name?: string }

export type V2Content =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string; time?: { created: number; completed?: number } }
  | {
      type: "tool"
      id: string
      name: string
      time: { created: number; ran?: number; completed?: number }
      state: {
        status: string
        input: Record<string, unknown>
        content?: V2Output[]
        metadata?: Record<string, unknown>
        error?: { type: string; message: string }
      }
    }

export interface V2Message {
  id: string
  type: string
  time: { created: number; streamed?: number; completed?: number }
  text?: string
  description?: string
  summary?: string
  agent?: string
  model?: V2Model
  content?: V2Content[]
  tokens?: Tokens
  error?: { type: string; message: string }
  [more: string]: unknown
}

export interface V2Session {
  id: string
  projectID: string
  title?: string
  parentID?: string
  fork?: { sessionID: string; boundary: { type: "before" | "through"; messageID: string } }
  agent?: string
  model?: V2Model
  metadata?: Record<string, unknown>
  cost: number
  tokens: Tokens
  time: { created: number; updated: number; archived?: number }
  location: { directory: string }
}

export interface V2Export {
  info: V2Session
  messages: V2Message[]
}

/** What `opencode export` writes on either host. */
export type SessionExport = V1Export | V2Export

export function isV2Export(data: SessionExport): data is V2Export {
  return "location" in data.info
}
