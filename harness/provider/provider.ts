import { until } from "../wait.ts"
import { anthropic, asksToDropInvalidThinking } from "./anthropic.ts"
import { answerParts, billOf, oldThinking } from "./billing.ts"
import { PrefixCache } from "./cache.ts"
import { gemini } from "./gemini.ts"
import { findModel, type Model, type OptionalRules, splitModel } from "./models.ts"
import { openai } from "./openai.ts"
import { describePrompt } from "./prompt.ts"
import { responses } from "./responses.ts"
import { findViolation } from "./rules.ts"
import { streamReply } from "./stream.ts"
import { ThinkingLedger } from "./thinking.ts"
import type { Completion, Format, ProviderRequest, Reply, Responder, Step } from "./types.ts"

type Kind = ProviderRequest["kind"]

/** By the end of the path. */
const FORMATS: Record<string, Format> = {
  "/v1/chat/completions": openai,
  "/v1/messages": anthropic,
  "/v1/responses": responses,
  ":streamGenerateContent": gemini,
}

const DEFAULT_REPLIES: Record<Kind, string> = {
  chat: "ok",
  title: "Scripted session",
  // V2 refuses a summary without one of its template's headings.
  compaction: "## Objective\n- Carry on with the scripted work.",
}

/** A model provider on loopback that says what it is told to, records what it is sent, and refuses what real ones do. */
export class Provider {
  /** Every request so far, oldest first. */
  readonly requests: ProviderRequest[] = []
  readonly cache = new PrefixCache()
  /** Overrides each model's own optional rules. */
  rules: OptionalRules = {}
  /** When false, a request that breaks a rule is noted in `violations` and answered all the same. */
  strict = true

  private readonly ledger = new ThinkingLedger()
  private queues: Record<Kind, Step[]> = { chat: [], title: [], compaction: [] }
  private responder: Responder | undefined
  private serial = 0
  private readonly server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    fetch: (incoming) => this.handle(incoming),
  })

  get url(): string {
    return `http://127.0.0.1:${this.server.port}/v1`
  }

  /** Queues the next chat replies, one a request. When the queue is empty the model says "ok". */
  script(...steps: Step[]): void {
    this.queues.chat.push(...steps)
  }

  /** Queues replies to compaction requests. `{ error: { status: 400 } }` fails one. */
  scriptCompaction(...steps: Step[]): void {
    this.queues.compaction.push(...steps)
  }

  /** Answers every request, of any kind, that has no queued reply. */
  respond(responder: Responder | undefined): void {
    this.responder = responder
  }

  /** The newest request of a kind. Throws when there is none. */
  last(kind: Kind = "chat"): ProviderRequest {
    const request = this.requests.findLast((request) => request.kind === kind)
    if (!request) throw new Error(`The provider has had no ${kind} request.`)
    return request
  }

  /** The first request, past or future, that matches. */
  waitFor(matches: (request: ProviderRequest) => unknown): Promise<ProviderRequest> {
    return until(() => this.requests.find(matches), `No request matched ${matches}`)
  }

  /** Why requests were refused. A test of valid requests expects `[]`. */
  get violations(): string[] {
    return this.requests.flatMap((request) => request.violation ?? [])
  }

  /** Forgets requests, scripts, rule overrides and the cache, so that tests can share one host. */
  reset(): void {
    this.requests.length = 0
    this.queues = { chat: [], title: [], compaction: [] }
    this.responder = undefined
    this.rules = {}
    this.strict = true
    this.cache.clear()
    this.cache.now = 0
  }

  stop(): void {
    this.server.stop(true)
  }

  private async handle(incoming: Request): Promise<Response> {
    const { pathname } = new URL(incoming.url)
    const format = Object.entries(FORMATS).find(([end]) => pathname.endsWith(end))?.[1]
    if (!format || incoming.method !== "POST") return new Response("Not found", { status: 404 })
    const { request, model } = await readRequest(incoming, format)
    this.requests.push(request)
    const refuse = (status: number, message: string) => {
      Object.assign(request, { status, state: "done" })
      return Response.json(format.error(message), { status })
    }

    const rules = { ...model, ...this.rules }
    const boundThinking = rules.boundThinking && !asksToDropInvalidThinking(request.body)
    const refusal = format.refusal?.(request.body)
    request.violation =
      findViolation(request, { ...rules, boundThinking }, this.ledger) ?? (refusal && `${format.wire}: ${refusal}`)
    if (request.violation && this.strict) return refuse(400, request.violation)

    const reply = await this.nextReply(request)
    if (reply.delayMs) await Bun.sleep(reply.delayMs)
    if (reply.error) return refuse(reply.error.status, reply.error.message ?? "Scripted failure")
    const completion = this.complete(request, reply, rules, format)
    request.usage = completion.usage
    return streamReply(format, completion, reply, request)
  }

  private async nextReply(request: ProviderRequest): Promise<Reply> {
    const step = this.queues[request.kind].shift() ?? this.responder
    const reply = (typeof step === "function" ? await step(request) : step) ?? DEFAULT_REPLIES[request.kind]
    return typeof reply === "string" ? { text: reply } : reply
  }

  private complete(request: ProviderRequest, reply: Reply, model: Model, format: Format): Completion {
    const serial = ++this.serial
    // A model with rules about its reasoning always reasons.
    const reasons = request.kind === "chat" && (model.reasons || model.reasoningBack || model.boundThinking)
    const { text = "", reasoning = reasons ? `Thought ${serial}.` : "" } = reply
    const calls = (reply.calls ?? []).map((call, index) => ({
      ...call,
      id: call.id ?? newCallId(model, serial, index),
    }))
    const { usage, cost } = billOf(this.cache, request.model, model, request, answerParts(reasoning, text, calls))
    request.cost = cost
    const pieces = (whole: string) => (reply.wordDelayMs ? whole.split(/(?<=\s)(?=\S)/) : [whole]).filter(Boolean)
    return {
      serial,
      compacts: format.asksToCompact?.(request.body) ?? false,
      model: splitModel(request.model).id,
      reasoning: pieces(reasoning),
      signature: reasoning && this.ledger.sign(request, reasoning),
      text: pieces(text),
      calls,
      finish: reply.finish ?? (calls.length ? "calls" : "stop"),
      usage: { ...usage, ...(setsPromptUsage(reply) && { input: 0, cacheRead: 0, cacheWrite: 0 }), ...reply.usage },
    }
  }
}

function newCallId({ shortCallIds }: Model, serial: number, index: number): string {
  return shortCallIds ? `${index}c${serial}`.padStart(9, "0") : `call_${serial}_${index}`
}

/** A scripted prompt size is the whole of it, so that `usage: { input: 195_000 }` reports exactly that. */
function setsPromptUsage({ usage = {} }: Reply): boolean {
  return "input" in usage || "cacheRead" in usage || "cacheWrite" in usage
}

async function readRequest(incoming: Request, format: Format): Promise<{ request: ProviderRequest; model: Model }> {
  const raw = await incoming.text()
  const body: Record<string, unknown> = JSON.parse(raw)
  const prompt = format.read(body)
  const headers = incoming.headers.toJSON()
  // Gemini has the model in the path.
  const id = body.model ?? /models\/(.+):/.exec(incoming.url)?.[1]
  const { name, model } = findModel(format.wire, String(id))
  const request: ProviderRequest = {
    ...prompt,
    ...describePrompt(prompt),
    ...(format.asksToCompact?.(body) && { kind: "compaction" }),
    strippedThinking: oldThinking(prompt).length,
    wire: format.wire,
    model: name,
    sessionID: headers["x-opencode-session-id"] ?? headers["x-session-id"] ?? headers["x-session-affinity"],
    raw,
    body,
    headers,
    status: 200,
    state: "open",
  }
  incoming.signal.addEventListener("abort", () => {
    if (request.state === "open") request.state = "closed"
  })
  return { request, model }
}
