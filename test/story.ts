// Fixtures that read as stories: session().user("fix it").tool("bash", fat).reply("done").entries

import { type Model, type ModelRef, sameModel } from "../src/core/model.ts"
import { copyText } from "../src/core/transcript/copy.ts"
import {
  type Call,
  type Entry,
  isStep,
  type StepEntry,
  startsTurn,
  type Usage,
  type UserEntry,
  windowOf,
} from "../src/core/transcript/entry.ts"
import { type Key, type KeyRole, keyMaker, resultKey } from "../src/core/transcript/key.ts"
import { inputTokens, textTokens, totalTokens } from "../src/core/transcript/tokens.ts"
import { toCall } from "../src/host/shared/calls.ts"

const prices = { input: 3, cacheRead: 0.3, cacheWrite: 3.75 }
export const SONNET: Model = {
  providerID: "anthropic",
  id: "claude-sonnet-4-5",
  window: 200_000,
  maxOutput: 32_000,
  compactsAt: 170_000,
  prices,
}
/** Its signed thinking is bound to what precedes it. */
export const OPUS: Model = { ...SONNET, id: "claude-opus-5-1", window: 1_000_000, compactsAt: 850_000 }
export const MINI: Model = {
  providerID: "openai",
  id: "gpt-mini",
  window: 32_000,
  maxOutput: 4000,
  compactsAt: 16_000,
  prices: { input: 0.4, cacheRead: 0.1, cacheWrite: 0 },
}
export const MODELS = [SONNET, OPUS, MINI]

/** Numbered lines that come to exactly this many tokens. */
export function text(tokens: number, word = "output"): string {
  const line = (number: number) => `${word} ${number}: the quick brown fox jumps over the lazy dog\n`
  return Array.from({ length: Math.ceil(tokens / 10) }, (_, index) => line(index + 1))
    .join("")
    .slice(0, tokens * 4)
}

export const fat = text(12_000)

export interface CallPlan extends Partial<Omit<Call, "key">> {
  readonly tool: string
  /** Short for an input: the command of `bash`, the pattern of `grep` and `glob`, or else the file. */
  readonly on?: string
  readonly seconds?: number
}

export interface StoryOptions {
  readonly model?: Model
  /** The time of the first message. */
  readonly start?: number
  /** Tokens of the system prompt and the tools. */
  readonly fixed?: number
  /** Gives each message its time, in place of the story's own clock. */
  readonly clock?: () => number
  /** What the provider is sent of the window, and so reports in its usage. */
  readonly sent?: (window: readonly Entry[]) => readonly Entry[]
}

const CACHE_LIFE_MS = 5 * 60_000
const OUTPUT_PRICE = 5
let ids = 0

export const session = (options: StoryOptions = {}) => new Story(options)

/** Each verb adds to the story and returns it. `entries` is a new array after every change. */
export class Story {
  entries: readonly Entry[] = []
  model: Model
  private now: number
  private keyFor = keyMaker()
  private thought = { reasoning: "", signed: false }
  private cache: { tokens: number; at: number; model: ModelRef } | undefined

  constructor(private readonly options: StoryOptions) {
    this.model = options.model ?? SONNET
    this.now = options.start ?? Date.UTC(2026, 8, 1, 9)
  }

  user(text: string, more: Partial<Pick<UserEntry, "author" | "attachments" | "instructions" | "command">> = {}): this {
    if (this.entries.length > 0) this.now += 20_000
    return this.add({ kind: "user", ...this.stamp("u"), text, author: "user", attachments: [], ...more })
  }

  /** The next step's reasoning. */
  think(reasoning: string, { signed = false } = {}): this {
    this.thought = { reasoning, signed }
    return this
  }

  /** `more` is the call's main argument, or any fields of the call. */
  tool(tool: string, output = "ok", more: string | Omit<CallPlan, "tool"> = {}): this {
    return this.parallel({ tool, output, ...(typeof more === "string" ? { on: more } : more) })
  }

  fail(tool: string, error = "exit code 1", on?: string): this {
    return this.tool(tool, error, { status: "error", on })
  }

  subagent(child: string, description = "explore the code", answer = "found it"): this {
    return this.tool("task", answer, { child, input: { description, prompt: description }, seconds: 40 })
  }

  parallel(...calls: CallPlan[]): this {
    return this.step({}, calls)
  }

  reply(text = "done", more: Partial<StepEntry> = {}): this {
    return this.step({ text, ...more }, [])
  }

  /** A step that has not ended. With calls, they have not either. */
  streaming(text = "", ...calls: CallPlan[]): this {
    const running = calls.map((call): CallPlan => ({ ...call, status: "running", output: "", ended: undefined }))
    return this.step({ text, status: "running", usage: undefined, cost: 0, completed: undefined }, running)
  }

  /** A user message, one tool call and a reply. */
  turn(text: string, output = "ok", tool = "bash"): this {
    return this.user(text).tool(tool, output).reply(`done: ${text}`)
  }

  /** Tells `part` once for each number from 1 to `count`. */
  times(count: number, part: (story: this, number: number) => unknown): this {
    for (let number = 1; number <= count; number++) part(this, number)
    return this
  }

  switchTo(model: Model): this {
    this.model = model
    return this
  }

  /** After five minutes the provider's cache is cold. */
  idle(minutes: number): this {
    this.now += minutes * 60_000
    return this
  }

  /** `keepTurns` of the newest turns are still sent after it. */
  compact(summary = "Summary of the work so far.", { keepTurns = 0, done = true } = {}): this {
    const tailStart = keepTurns > 0 ? windowOf(this.entries).filter(startsTurn).slice(-keepTurns)[0]?.key : undefined
    const cost = (totalTokens(windowOf(this.entries)) * (this.model.prices?.input ?? 0)) / 1e6
    if (done) this.cache = undefined
    return this.add({ kind: "compaction", ...this.stamp("c"), summary, done, tailStart, cost })
  }

  /** A message of ours: the copy of the journal line `action` or, without one, a command's answer. */
  copy(text: string, action?: string): this {
    return this.add({ kind: "copy", ...this.stamp("n"), action, text: action ? copyText(text, action) : text })
  }

  /** A story that starts with this one's first messages: the same keys under new ids, as in both hosts. */
  fork(length = this.entries.length, options: StoryOptions = {}): Story {
    const fork = new Story({ ...this.options, model: this.model, start: this.now + 1234, ...options })
    fork.entries = this.entries.slice(0, length).map((entry) => ({ ...entry, id: `msg_${++ids}` }))
    return fork
  }

  get calls(): Call[] {
    return this.entries.filter(isStep).flatMap((step) => step.calls)
  }

  /** The key of the first message with this text, or of the first result with this output or main argument. */
  key(said: string): Key {
    const entry = this.entries.find((candidate) => "text" in candidate && candidate.text === said)
    const call = this.calls.find(({ output, input }) => output === said || Object.values(input ?? {}).includes(said))
    const found = entry ?? call
    if (!found) throw new Error(`Nothing in the story says "${said.slice(0, 60)}".`)
    return found.key
  }

  private step(fields: Partial<StepEntry>, plans: readonly CallPlan[]): this {
    const base = this.stamp("a")
    const { reasoning, signed } = this.thought
    this.thought = { reasoning: "", signed: false }
    const thinking = reasoning ? { start: base.created + 400, end: base.created + 2400 } : undefined
    const started = (thinking?.end ?? base.created) + 1500
    const calls = plans.map(({ on, seconds = 1, ...plan }, place): Call => {
      const given = Object.fromEntries(Object.entries(plan).filter(([field, value]) => value ?? field === "ended"))
      const input = inputFor(plan.tool, on, this.entries.length + place)
      const times = { started, ended: started + seconds * 1000 }
      const key = resultKey(base.key, place)
      const stored = { key, id: `call_${key}`, tool: plan.tool, input, status: "ok", output: "ok", ...times } as const
      return { ...toCall({ ...stored, attachments: [], metadata: {}, ...given }), ...given }
    })
    this.now = Math.max(started, ...calls.map((call) => call.ended ?? 0))
    const output = calls.reduce((sum, call) => sum + inputTokens(call), textTokens(fields.text ?? "")) || 1
    const usage = this.usage(base.created, output, textTokens(reasoning))
    const model = { providerID: this.model.providerID, id: this.model.id }
    const timing = { completed: this.now, reasoningTime: thinking }
    const step = { kind: "step", ...base, text: "", reasoning, signed, calls, model, status: "done" } as const
    return this.add({ ...step, ...timing, usage, cost: costOf(usage, this.model), ...fields })
  }

  private usage(at: number, output: number, reasoning: number): Usage {
    const window = windowOf(this.entries)
    const prompt = (this.options.fixed ?? 3000) + totalTokens(this.options.sent?.(window) ?? window)
    const { cache, model } = this
    const isWarm = cache && sameModel(cache.model, model) && at - cache.at < CACHE_LIFE_MS && cache.tokens <= prompt
    const cacheRead = isWarm ? cache.tokens : 0
    const cacheWrite = model.prices?.cacheWrite ? prompt - cacheRead : 0
    this.cache = { tokens: prompt, at, model }
    return { input: prompt - cacheRead - cacheWrite, output, reasoning, cacheRead, cacheWrite }
  }

  private stamp(role: KeyRole) {
    const created = this.options.clock?.() ?? this.now
    this.now = created + 200
    return { key: this.keyFor(created, role), id: `msg_${++ids}`, created }
  }

  private add(entry: Entry): this {
    this.entries = [...this.entries, entry]
    return this
  }
}

function inputFor(tool: string, on: string | undefined, number: number): object {
  if (tool === "bash") return { command: on ?? `npm run task-${number}` }
  if (tool === "grep" || tool === "glob") return { pattern: on ?? `name${number}` }
  return { filePath: on ?? `/project/src/file${number}.ts` }
}

function costOf(usage: Usage, model: Model): number {
  const { input = 0, cacheRead = 0, cacheWrite = 0 } = model.prices ?? {}
  const prompt = usage.input * input + usage.cacheRead * cacheRead + usage.cacheWrite * cacheWrite
  return (prompt + (usage.output + usage.reasoning) * input * OUTPUT_PRICE) / 1e6
}
