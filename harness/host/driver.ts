import type { ModelName } from "../provider/models.ts"
import type { SessionExport, V1Session, V2Session } from "../sessions/formats.ts"

export interface Session {
  id: string
  title: string
  /** Set on subagent sessions, not on forks. */
  parentID: string | undefined
  metadata: Record<string, unknown>
  archived: boolean
  /** The host's own object. */
  raw: unknown
}

export interface StoredMessage {
  id: string
  /** `user` or `assistant`; on V2 also its other row types, such as `synthetic` and `compaction`. */
  role: string
  text: string
  created: number
  agent?: string
  /** As `provider/model`. */
  model?: string
  variant?: string
  tools: { id: string; name: string; status: string; output: string }[]
  error?: string
  /** The host's own object. */
  raw: unknown
}

/** What is left out stays as it was in the session's last turn. */
export interface PromptOptions {
  agent?: string
  model?: ModelName | (string & {})
  variant?: string
  /** Text files and PNG images to attach, by absolute path. */
  files?: string[]
  /** Skills to attach, by name. Only V2 can. */
  skills?: string[]
}

export interface PermissionRequest {
  id: string
  sessionID: string
  /** What is asked for, such as `prune`. */
  permission: string
}

/** What a user can do to a session, the same on both hosts. Sessions and messages are named by id. */
export interface Driver {
  /** Makes the host load its plugins, which it puts off until asked about a project. `startHost` does this. */
  loadPlugins(): Promise<void>

  /** In the project, unless another directory is given. */
  createSession(title?: string, directory?: string): Promise<string>
  session(id: string): Promise<Session>
  sessions(): Promise<Session[]>
  /** `metadata` replaces the whole object, as it does in both hosts. */
  update(id: string, changes: { title?: string; metadata?: Record<string, unknown> }): Promise<void>
  remove(id: string): Promise<void>
  /** All stored messages, oldest first. V2's `idle` rows and parked inbox items are left out. */
  messages(id: string): Promise<StoredMessage[]>

  /** Sends a prompt and waits for the turn to end, however it ends. */
  prompt(id: string, text: string, options?: PromptOptions): Promise<void>
  /** Sends a prompt and returns while the turn runs. */
  send(id: string, text: string, options?: PromptOptions): Promise<void>
  /** Waits until the session has no turn running. */
  idle(id: string): Promise<void>
  abort(id: string): Promise<void>
  /** Runs `!command` as the user does, and waits until its output is stored. */
  shell(id: string, command: string): Promise<void>
  /** Runs a server command such as `/ctree status`. Returns its answer without the `[ctree] ` mark, or "" for none. */
  command(id: string, line: string): Promise<string>
  /** The names of the server commands. */
  commands(): Promise<string[]>

  /** The host's own fork: of everything, or of what comes strictly before a message. Returns the new id. */
  fork(id: string, beforeMessage?: string): Promise<string>
  /** Compacts and waits for the outcome. After a failure, V1 spends the next prompt on another try and gives no reply. */
  compact(id: string): Promise<void>
  /** The host's own undo, back to before a message. It becomes final at the next prompt. */
  revert(id: string, message: string): Promise<void>
  unrevert(id: string): Promise<void>

  /** Loads an export and returns the session's id. V2 also takes V1's. Ids are kept, so each can be loaded once. */
  importSession(data: SessionExport): Promise<string>
  exportSession(id: string): Promise<SessionExport>

  /** The permission requests that wait for an answer. */
  permissions(id: string): Promise<PermissionRequest[]>
  /** `message` is the reason that the user types for a rejection. */
  replyPermission(request: PermissionRequest, decision: "once" | "always" | "reject", message?: string): Promise<void>
}

/** Splits `/name the rest`. */
export function parseCommand(line: string): { name: string; args: string } {
  const [, name = "", args = ""] = /^\/?(\S+) ?(.*)$/s.exec(line) ?? []
  return { name, args }
}

export function withoutMark(answer: string): string {
  return answer.replace(/^\[ctree\] /, "")
}

export function toSession(raw: V1Session | V2Session): Session {
  const { id, title = "", parentID, metadata = {}, time } = raw
  return { id, title, parentID, metadata, archived: Boolean(time.archived), raw }
}

export const textIn = (parts: readonly { type: string; text?: string }[]): string =>
  parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n")
