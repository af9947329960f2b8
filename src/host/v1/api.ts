import type { Event, Session } from "@opencode-ai/sdk/v2"
import type { Message } from "./message.ts"

type Method = "GET" | "POST" | "PATCH" | "DELETE"
type Query = Record<string, string | number | boolean>

/** The generated HTTP client that lies under the SDK of either half. */
export interface Transport {
  request(options: {
    method: Method
    url: string
    query?: Query
    body?: unknown
    headers?: Record<string, string>
  }): Promise<{ data?: unknown; error?: unknown; response?: Response }>
}

export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>

/** Listens to one type of the host's events. Returns a function that stops it. */
export type Subscribe = <Type extends Event["type"]>(type: Type, listener: (event: EventOf<Type>) => void) => () => void

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number | undefined,
  ) {
    super(message)
  }
}

/**
 * V1's HTTP API and events. The halves get SDKs of different styles, one of which lacks routes, so both go through
 * the transport underneath. It cannot be plain `fetch`: an embedded server has no port.
 */
export class Api {
  constructor(
    private readonly transport: () => Transport,
    readonly on: Subscribe,
  ) {}

  /** The same API, with every call going to another directory's instance. */
  within(directory: string): Api {
    const request: Transport["request"] = (options) =>
      this.transport().request({ ...options, query: { directory, ...options.query } })
    return new Api(() => ({ request }), this.on)
  }

  get<T>(url: string, query?: Query): Promise<T> {
    return this.request({ method: "GET", url, query })
  }

  send<T = unknown>(method: Exclude<Method, "GET">, url: string, body?: object): Promise<T> {
    return this.request({ method, url, body, headers: body && { "Content-Type": "application/json" } })
  }

  session(id: string): Promise<Session> {
    return this.get(sessionUrl(id))
  }

  /** Oldest first: all of them, or the newest `limit`. */
  messages(session: string, limit?: number): Promise<Message[]> {
    return this.get(`${sessionUrl(session)}/message`, limit === undefined ? undefined : { limit })
  }

  message(session: string, id: string): Promise<Message> {
    return this.get(messageUrl(session, id))
  }

  /** The sessions that are busy in this instance. */
  async running(): Promise<string[]> {
    const statuses = await this.get<Record<string, { type: string }>>("/session/status")
    return Object.keys(statuses).filter((id) => statuses[id]?.type !== "idle")
  }

  /** Only the instance of the session's directory knows. */
  async isBusy(session: string): Promise<boolean> {
    const info = await this.session(session).catch(unlessMissing)
    return info !== undefined && (await this.within(info.directory).running()).includes(session)
  }

  async abort(session: string): Promise<void> {
    await this.send("POST", `${sessionUrl(session)}/abort`)
  }

  async deleteMessage(session: string, id: string): Promise<void> {
    await this.send("DELETE", messageUrl(session, id))
  }

  async deletePart({ sessionID, messageID, id }: Message["parts"][number]): Promise<void> {
    await this.send("DELETE", `${messageUrl(sessionID, messageID)}/part/${id}`)
  }

  async savePart(part: Message["parts"][number]): Promise<void> {
    await this.send("PATCH", `${messageUrl(part.sessionID, part.messageID)}/part/${part.id}`, part)
  }

  private async request<T>(options: Parameters<Transport["request"]>[0]): Promise<T> {
    const { data, error, response } = await this.transport().request(options)
    if (response?.ok) return data as T
    const status = response?.status
    const reason = reasonOf(error) ?? `status ${status}`
    throw new ApiError(`OpenCode could not ${options.method} ${options.url}: ${reason}`, status)
  }
}

export const sessionUrl = (id: string): string => `/session/${encodeURIComponent(id)}`

const messageUrl = (session: string, id: string): string => `${sessionUrl(session)}/message/${encodeURIComponent(id)}`

function reasonOf(error: unknown): string | undefined {
  if (typeof error === "string") return error || undefined
  const body = error as { message?: string; data?: { message?: string } } | undefined
  return body?.data?.message ?? body?.message
}

/** Turns "not found" into `undefined`, and lets every other failure through. */
export function unlessMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined
  throw error
}
