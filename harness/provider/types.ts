import type { Wire } from "./models.ts"

export type Part =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string; signature?: string }
  | { type: "call"; id: string; name: string; input: unknown }
  | { type: "result"; id: string; text: string }
  | { type: "media"; data: string }

/** A message in any wire format. Each tool result is a `tool` message of its own, with any media that it holds. */
export interface Message {
  role: "system" | "user" | "assistant" | "tool"
  parts: Part[]
}

export interface ToolDefinition {
  name: string
  description: string
  schema: unknown
}

/** Where a request asks for cache entries, each with its lifetime in milliseconds. */
export interface Markers {
  tools?: number
  /** The system prompt in the pieces that were sent. */
  system: { text: string; life?: number }[]
  parts: Map<Part, number>
}

/** What a model reads, without what only the wire needs. */
export interface Prompt {
  system: string
  tools: ToolDefinition[]
  messages: Message[]
  markers?: Markers
}

/** `input` excludes cached tokens and `output` excludes reasoning, as in both hosts. */
export interface Usage {
  input: number
  output: number
  reasoning: number
  cacheRead: number
  cacheWrite: number
}

/** One request that the provider received. */
export interface ProviderRequest extends Prompt {
  /** `chat` is everything but the host's own title and compaction requests, so drafts too. */
  kind: "chat" | "title" | "compaction"
  wire: Wire
  /** As `provider/model`. */
  model: string
  sessionID: string | undefined
  /** The body byte for byte. */
  raw: string
  body: Record<string, unknown>
  headers: Record<string, string>
  /** All of `messages` as one string, for `toContain`. */
  text: string
  /** The text of the last user message. */
  lastUserText: string
  /** Every tool result, in order. */
  results: { id: string; text: string }[]
  /** The size of the prompt, at four characters a token. */
  tokens: number
  /** `user` where Copilot would count a premium request: the last message is the user's, and more than results. */
  initiator: "user" | "agent"
  /** How many thinking blocks a Claude before Opus 4.5 and Sonnet 4.6 would leave unread. */
  strippedThinking: number
  status: number
  /** The rule that was broken, when the provider refused the request by itself. */
  violation?: string
  usage?: Usage
  /** In dollars, by the model's prices and cache rule. Scripted usage does not change it. */
  cost?: { prompt: number; output: number }
  /** `closed` means that the client hung up before the reply was complete. */
  state: "open" | "done" | "closed"
}

export interface ToolCall {
  name: string
  input: unknown
  /** Unique unless given. */
  id?: string
}

/** One step of the model. A plain string stands for `{ text }`. */
export interface Reply {
  text?: string
  reasoning?: string
  /** Several calls run in parallel. */
  calls?: ToolCall[]
  /** The wait before the first byte. */
  delayMs?: number
  /** Streams word by word, with this wait between words. */
  wordDelayMs?: number
  /** Sends the content and then keeps the stream open: for ever, or until the promise settles. */
  hang?: true | Promise<unknown>
  /** Answers with an HTTP error. Hosts retry 429 and 5xx, but not 400. */
  error?: { status: number; message?: string }
  /** Ends as if the output limit was hit. */
  finish?: "length"
  /** Replaces figures of the reported usage. */
  usage?: Partial<Usage>
}

/** Computes a reply. `undefined` leaves the request to the default answer. */
export type Responder = (request: ProviderRequest) => Reply | string | undefined | Promise<Reply | string | undefined>

export type Step = Reply | string | Responder

/** A reply with every choice made, ready for the wire. */
export interface Completion {
  /** Counts the provider's replies. */
  serial: number
  /** The text goes out as an opaque compaction item. */
  compacts: boolean
  model: string
  reasoning: string[]
  signature: string
  text: string[]
  calls: Required<ToolCall>[]
  finish: "stop" | "calls" | "length"
  usage: Usage
}

/** One wire format, in both directions. */
export interface Format {
  wire: Wire
  read(body: Record<string, unknown>): Prompt
  /** What is wrong with a request in a way that only this format can be. */
  refusal?(body: Record<string, unknown>): string | undefined
  /** Whether the provider itself is asked to compact. */
  asksToCompact?(body: Record<string, unknown>): boolean
  /** The server-sent events that carry the content. */
  content(completion: Completion): string[]
  /** The events that end the stream. */
  ending(completion: Completion): string[]
  error(message: string): unknown
}
