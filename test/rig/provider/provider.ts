import { until } from "../wait.ts"
import { anthropic, asksToDropInvalidThinking } from "./anthropic.ts"
import { PrefixCache } from "./cache.ts"
import { MODELS, type Model, type OptionalRules, PROVIDER_IDS } from "./models.ts"
import { openai } from "./openai.ts"
import { describePrompt, tokensOf } from "./prompt.ts"
import { findViolation } from "./rules.ts"
import { streamReply } from "./stream.ts"
import { ThinkingLedger } from "./thinking.ts"
import type { Completion, Format, ProviderRequest, Reply, Responder, Step } from "./types.ts"

type Kind = ProviderRequest["kind"]

const FORMATS: Record<string, Format> = { "/v1/chat/completions": openai, "/v1/messages": anthropic }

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
  }

  stop(): void {
    this.server.stop(true)
  }

  private async handle(incoming: Request): Promise<Response> {
    const format = FORMATS[new URL(incoming.url).pathname]
    if (!format) return new Response("Not found", { status: 404 })
    const request = await readRequest(incoming, format)
    this.requests.push(request)
    const refuse = (status: number, message: string) => {
      Object.assign(request, { status, state: "done" })
      return Response.json(format.error(message), { status })
    }

    const rules = { ...(MODELS as Record<string, Model>)[request.model], ...this.rules }
    const boundThinking = rules.boundThinking && !asksToDropInvalidThinking(request.body)
    request.violation = findViolation(request, { ...rules, boundThinking }, this.ledger)
    if (request.violation && this.strict) return refuse(400, request.violation)

    const reply = await this.nextReply(request)
    if (reply.delayMs) await Bun.sleep(reply.delayMs)
    if (reply.error) return refuse(reply.error.status, reply.error.message ?? "Scripted failure")
    const completion = this.complete(request, reply, rules)
    request.usage = completion.usage
    return streamReply(format, completion, reply, request)
  }

  private async nextReply(request: ProviderRequest): Promise<Reply> {
    const step = this.queues[request.kind].shift() ?? this.responder
    const reply = (typeof step === "function" ? await step(request) : step) ?? DEFAULT_REPLIES[request.kind]
    return typeof reply === "string" ? { text: reply } : reply
  }

  private complete(request: ProviderRequest, reply: Reply, rules: OptionalRules): Completion {
    const serial = ++this.serial
    // A model with rules about its reasoning always reasons.
    const reasons = request.kind === "chat" && (rules.reasoningBack || rules.boundThinking)
    const { text = "", reasoning = reasons ? `Thought ${serial}.` : "" } = reply
    const calls = (reply.calls ?? []).map((call, index) => ({ ...call, id: call.id ?? `call_${serial}_${index}` }))
    const pieces = (whole: string) => (reply.wordDelayMs ? whole.split(/(?<=\s)(?=\S)/) : [whole]).filter(Boolean)
    return {
      model: String(request.body.model),
      reasoning: pieces(reasoning),
      signature: reasoning && this.ledger.sign(request, reasoning),
      text: pieces(text),
      calls,
      finish: reply.finish ?? (calls.length ? "calls" : "stop"),
      usage: {
        input: 0,
        ...(setsPromptUsage(reply) ? { cacheRead: 0, cacheWrite: 0 } : this.cache.charge(request.model, request)),
        output: calls.reduce(
          (sum, call) => sum + tokensOf(`${call.name} ${JSON.stringify(call.input)}`),
          tokensOf(text),
        ),
        reasoning: tokensOf(reasoning),
        ...reply.usage,
      },
    }
  }
}

/** A scripted prompt size is the whole of it, so that `usage: { input: 195_000 }` reports exactly that. */
function setsPromptUsage({ usage = {} }: Reply): boolean {
  return "input" in usage || "cacheRead" in usage || "cacheWrite" in usage
}

async function readRequest(incoming: Request, format: Format): Promise<ProviderRequest> {
  const raw = await incoming.text()
  const body: Record<string, unknown> = JSON.parse(raw)
  const prompt = format.read(body)
  const headers = incoming.headers.toJSON()
  const request: ProviderRequest = {
    ...prompt,
    ...describePrompt(prompt),
    wire: format.wire,
    model: `${PROVIDER_IDS[format.wire]}/${body.model}`,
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
  return request
}
