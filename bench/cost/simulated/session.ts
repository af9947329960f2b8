import { answerParts, type Bill, billOf } from "../../../harness/provider/billing.ts"
import { PrefixCache } from "../../../harness/provider/cache.ts"
import { MODELS, type Model, type ModelName, splitModel } from "../../../harness/provider/models.ts"
import { tokensOf } from "../../../harness/provider/prompt.ts"
import { findViolation } from "../../../harness/provider/rules.ts"
import { ThinkingLedger } from "../../../harness/provider/thinking.ts"
import type { Part, Prompt } from "../../../harness/provider/types.ts"
import type { Tokens, V2Content, V2Message } from "../../../harness/sessions/formats.ts"
import { Meter } from "../account.ts"
import type { Actor, PlayedCall } from "../actor.ts"
import { FIXED_TOKENS, reasoningOf, SUMMARY } from "../replayer.ts"
import type { RecordedResult } from "../script.ts"
import { fitsSummariser, isFull, SUMMARY_REQUEST, tailOf } from "./compaction.ts"
import { type HookMessage, type HookRequest, messagesOf, PromptWriter, userMessage } from "./messages.ts"
import type { LoadedPlugin, Stored } from "./plugin.ts"

const HOST_TOOLS = ["edit", "glob", "grep", "question", "read", "shell", "skill", "subagent", "webfetch", "write"]
const DEFINITIONS = HOST_TOOLS.map((name) => ({ name, description: "tool".repeat(320), schema: undefined }))
const SYSTEM_TEXT = "rule".repeat(FIXED_TOKENS - tokensOf(JSON.stringify(DEFINITIONS)))

/** V2's run loop for one session, with its provider. The plugin is told of each change by V2's events. */
export class Session {
  readonly meter = new Meter()
  /** Its clock is the session's. */
  readonly cache = new PrefixCache()
  private readonly model: Model
  private readonly writer = new PromptWriter()
  private messages: HookMessage[] = []
  private serial = 0

  constructor(
    private readonly stored: Stored,
    private readonly name: ModelName,
    private readonly plugin: LoadedPlugin | undefined,
  ) {
    this.model = MODELS[name]
    this.cache.now = stored.info.time.created
  }

  async turn(text: string, actor: Actor): Promise<void> {
    const row = this.newRow("user", { text })
    await this.plugin?.emit("inbox.enqueued", { inboxID: row.id, item: { type: "user", payload: { text } } })
    await this.plugin?.emit("execution.started")
    await this.plugin?.emit("inbox.delivered", { inboxID: row.id })
    this.messages.push(...messagesOf(row))
    for (let more = true; more;) {
      if (isFull(this.stored.rows, this.model)) await this.compact()
      more = await this.step(actor)
    }
    this.newRow("idle", { outcome: "succeeded" })
    await this.plugin?.emit("execution.succeeded")
  }

  /** Returns whether the model called a tool. */
  private async step(actor: Actor): Promise<boolean> {
    this.cache.now += actor.pause()
    const prompt = await this.request("context")
    const step = actor.reply(prompt)
    const { text, calls } = step
    const reasoning = reasoningOf(step, this.name)
    const { tokens, cost, dollars } = this.charge(prompt, answerParts(reasoning, text, calls))
    this.meter.add(prompt, cost, step)

    const content: V2Content[] = []
    const row = this.newRow("assistant", { agent: "build", model: splitModel(this.name), content })
    const emit = (type: string, data?: object) => this.plugin?.emit(type, { assistantMessageID: row.id, ...data })
    await emit("step.started", { agent: row.agent, model: row.model, started: row.time.created })
    for (const [type, words] of [["reasoning", reasoning] as const, ["text", text] as const]) {
      if (!words) continue
      const signed = type === "reasoning" && this.model.cache === "claude" && { native: { signature: row.id } }
      content.push({ type, text: words, ...signed })
      await emit(`${type}.started`)
      await emit(`${type}.ended`, { text: words, ...signed })
    }
    for (const call of calls) {
      const { id, name, input } = call
      const time = { created: row.time.created, ran: row.time.created, completed: row.time.created }
      const part: V2Content = { type: "tool", id, name, time, state: { status: "running", input } }
      content.push(part)
      await emit("tool.input.started", { id, name })
      await emit("tool.called", { id, input })
      const { text, failed } = call.result ?? (await this.runTool(call, row.id))
      part.state = failed
        ? { status: "error", input, error: { type: "tool.execution", message: text } }
        : { status: "completed", input, content: [{ type: "text", text }], metadata: { truncated: false } }
      await emit(failed ? "tool.failed" : "tool.success", { id, ...part.state })
    }
    const ending = { finish: calls.length > 0 ? "tool-calls" : "stop", cost: dollars, tokens }
    Object.assign(row, ending)
    row.time.completed = this.cache.now
    await emit("step.ended", ending)
    this.messages.push(...messagesOf(row))
    return calls.length > 0
  }

  private async runTool({ id, name, input }: PlayedCall, messageID: string): Promise<RecordedResult> {
    try {
      return { text: (await this.plugin?.runTool(name, input, { messageID, id })) ?? "", failed: false }
    } catch (error) {
      return { text: (error as Error).message, failed: true }
    }
  }

  private async compact(): Promise<void> {
    const metadata = tailOf(this.stored.rows)
    const leftOutFrom = fitsSummariser(this.stored.rows, this.model) ? undefined : metadata.keepID
    const row = this.newRow("compaction", { status: "running", reason: "auto", summary: "" })
    await this.plugin?.emit("compaction.started", { reason: "auto" })
    const prompt = await this.request("compaction", leftOutFrom)
    const { tokens, cost, dollars } = this.charge(prompt, answerParts("", SUMMARY, []))
    this.meter.add(prompt, cost, undefined)
    const done = { ...row, status: "completed", summary: SUMMARY, model: splitModel(this.name), metadata }
    this.stored.rows = [{ ...done, tokens, cost: dollars }]
    this.messages = messagesOf(done)
    await this.plugin?.emit("compaction.ended", { reason: "auto" })
  }

  private async request(hook: "context" | "compaction", leftOutFrom?: string): Promise<Prompt> {
    const tools = [...DEFINITIONS, ...(this.plugin?.tools ?? [])]
    const request: HookRequest = {
      sessionID: this.stored.info.id,
      agent: "build",
      model: splitModel(this.name),
      system: [{ type: "text", text: SYSTEM_TEXT }],
      tools: Object.fromEntries(tools.map(({ name, description, schema }) => [name, { description, input: schema }])),
      messages: [...this.messages],
      options: {},
    }
    await this.plugin?.hook(hook, request)
    const end = leftOutFrom ? request.messages.findIndex(({ id }) => id === leftOutFrom) : -1
    if (end >= 0) request.messages.length = end
    if (hook === "compaction") request.messages.push(userMessage(SUMMARY_REQUEST))
    const prompt = this.writer.write(request)
    const violation = findViolation(prompt, this.model, new ThinkingLedger())
    if (violation) throw new Error(`The provider refused a request (${violation}).`)
    return prompt
  }

  private charge(prompt: Prompt, answer: Part[]): { tokens: Tokens; cost: Bill["cost"]; dollars: number } {
    const { usage, cost } = billOf(this.cache, this.name, this.model, prompt, answer)
    const { cacheRead: read, cacheWrite: write, ...rest } = usage
    const dollars = cost.prompt + cost.output
    this.stored.info.cost += dollars
    return { tokens: { ...rest, cache: { read, write } }, cost, dollars }
  }

  private newRow(type: string, fields: Partial<V2Message>): V2Message {
    const row = { id: `msg_${++this.serial}`, type, time: { created: ++this.cache.now }, ...fields }
    this.stored.rows.push(row)
    return row
  }
}
