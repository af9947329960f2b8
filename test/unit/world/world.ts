// The real server half, the TUI's journal service, channel protocol and journal files, over a host in memory and a scripted user.
import { join } from "node:path"
import { tempFolder } from "../../../harness/cleanup.ts"
import type { App } from "../../../src/app/app.ts"
import { runCommand, runIntent } from "../../../src/app/commands/run.ts"
import { tuiJournalService } from "../../../src/app/journal/remote-service.ts"
import type { JournalEvent, OpenStore } from "../../../src/app/journal/service.ts"
import { type Channel, type ModelRequest, NoServerHalf, type ServerHalf } from "../../../src/app/ports.ts"
import { serverHalf } from "../../../src/app/server-half.ts"
import type { Intent } from "../../../src/core/screen.ts"
import { tagSuffix } from "../../../src/core/transcript/copy.ts"
import { type Entry, type StepEntry, windowOf } from "../../../src/core/transcript/entry.ts"
import type { SessionInfo } from "../../../src/core/transcript/session-info.ts"
import { resultText } from "../../../src/core/transcript/text.ts"
import { createDiskStore } from "../../../src/store/disk-store.ts"
import { type Story, type StoryOptions, session } from "../../story.ts"
import { MemoryHost } from "./memory-host.ts"
import { type Answer, ScriptedUi } from "./scripted-ui.ts"

export interface WorldOptions extends Pick<StoryOptions, "model" | "fixed"> {
  readonly options?: unknown
  readonly generation?: "v1" | "v2"
  readonly hasServerHalf?: boolean
  readonly folder?: string
}

const overTheWire = <Value>(value: Value): Value => JSON.parse(JSON.stringify(value))

/** A store under `folder`: its data home is `data`, and its project is `project`. */
export const storeIn =
  (folder: string): OpenStore =>
  (storage) => {
    const { XDG_DATA_HOME } = process.env
    process.env.XDG_DATA_HOME = join(folder, "data")
    const store = createDiskStore(storage, join(folder, "project"))
    if (XDG_DATA_HOME === undefined) delete process.env.XDG_DATA_HOME
    else process.env.XDG_DATA_HOME = XDG_DATA_HOME
    return store
  }

/** Unless a method is given a session, it acts on the one that the user is in. */
export class World {
  readonly folder: string
  readonly host: MemoryHost
  readonly trunk: string
  readonly notices: string[] = []
  half!: ServerHalf
  app!: App & { ui: ScriptedUi }
  openStore: OpenStore
  /** The permissions that tools asked for. */
  readonly permits: string[] = []
  refuses = false
  private readonly listeners = new Set<(event: unknown) => void>()
  private beingAnswered: readonly Entry[] | undefined

  constructor(private readonly setup: WorldOptions = {}) {
    this.folder = setup.folder ?? tempFolder("world")
    this.openStore = storeIn(this.folder)
    this.host = new MemoryHost(setup.generation ?? "v2")
    this.host.onRemoved = (id) => this.half.sessionDeleted(id)
    this.trunk = this.newSession()
    this.restart()
  }

  get ui() {
    return this.app.ui
  }

  get here() {
    return this.ui.session
  }

  set here(id: string) {
    this.ui.session = id
  }

  get story(): Story {
    return this.host.get(this.here).story
  }

  get journalPath() {
    return join(this.folder, "data", "opencode", "context-tree", `${this.trunk}.jsonl`)
  }

  newSession(info: Partial<SessionInfo> = {}): string {
    const sent = (window: readonly Entry[]) => this.beingAnswered ?? window
    const { model, fixed } = this.setup
    return this.host.add(session({ model, fixed, clock: () => Date.now(), sent }), info).id
  }

  /** Starts both halves again, with nothing in memory. */
  restart(options = this.setup.options): this {
    const emit = (event: unknown) => {
      const heard = event as JournalEvent
      if (heard.kind === "notice") this.notices.push(heard.text)
      for (const listener of this.listeners) listener(overTheWire(event))
    }
    this.half = serverHalf({ host: this.host.asServer(), options, emit }, this.openStore)
    this.app = this.newTui()
    return this
  }

  newTui(): App & { ui: ScriptedUi } {
    const channel: Channel = {
      call: async (_session, request) => {
        if (this.setup.hasServerHalf === false) throw new NoServerHalf()
        return overTheWire(await this.half.answer(overTheWire(request)))
      },
      onEvent: (listener) => {
        this.listeners.add(listener)
        return () => void this.listeners.delete(listener)
      },
    }
    const host = Object.create(this.host)
    // Each TUI has a host object of its own, over the one OpenCode.
    for (const method of ["fork", "draft", "post"] as const) host[method] = this.host[method].bind(this.host)
    const ui = new ScriptedUi(this.host.log)
    ui.session = this.app?.ui.session ?? this.trunk
    return { host, ui, journals: tuiJournalService({ host, channel }, this.openStore) }
  }

  /** A command in the TUI, such as `merge --no-llm`. Gives all that the user was told. */
  run(line: string, ...answers: Answer[]): Promise<string> {
    const [id = ""] = line.split(" ", 1)
    return this.scripted(answers, () => runCommand(this.app, id, this.here, line.slice(id.length)))
  }

  /** A command's key on a branch's row. */
  onRow(session: string, id: string, ...answers: Answer[]): Promise<string> {
    return this.act({ kind: "manage", command: id, session }, ...answers)
  }

  /** A key on a row of the screen. */
  act(intent: Intent, ...answers: Answer[]): Promise<string> {
    return this.scripted(answers, () => runIntent(this.app, this.here, intent))
  }

  async ctree(text: string, id = this.here): Promise<string> {
    return (await this.half.command("ctree", id, text)).text
  }

  async branch(name: string): Promise<string> {
    await this.run(`branch ${name}`)
    return this.here
  }

  crop(...said: string[]): Promise<string> {
    return this.act({ kind: "crop", marks: said.map((text) => this.story.key(text)) }, true)
  }

  /** OpenCode's own fork, of the first `length` messages. */
  async nativeFork(id = this.here, length?: number): Promise<string> {
    const fork = await this.host.fork(id, this.host.get(id).story.entries[length ?? -1]?.id)
    await this.half.sessionCreated(fork.id)
    return fork.id
  }

  tree() {
    return this.app.journals.wholeTree(this.trunk)
  }

  async status(id: string) {
    return (await this.tree()).branches.get(id)?.status
  }

  /** The request that the host would make now. */
  request(id = this.here, more: Partial<ModelRequest> = {}): Promise<readonly Entry[]> {
    const { entries, model } = this.host.get(id).story
    return this.half.prepare({
      session: id,
      purpose: "turn",
      entries: windowOf(entries),
      model,
      offered: { prune: true, recall: true },
      ...more,
    })
  }

  /** What the model would read of the messages so far, as one text. No rule runs. */
  async reads(id = this.here): Promise<string> {
    return wire(await this.request(id, { purpose: "aside" })).join("\n")
  }

  /** One request, answered by the step that `reply` tells. Gives the request. */
  async step(reply: (story: Story) => unknown, id = this.here): Promise<readonly Entry[]> {
    const sent = await this.request(id)
    this.beingAnswered = sent
    reply(this.host.get(id).story)
    this.beingAnswered = undefined
    return sent
  }

  /** The model calls one of our tools. Gives its result or its error. */
  async call(name: "prune" | "recall", input: unknown, id = this.here): Promise<string> {
    await this.step((story) => story.tool(name, "", { input, status: "running" }), id)
    const { story } = this.host.get(id)
    const step = story.entries.at(-1) as StepEntry
    const permit = async (permission: string) => {
      this.permits.push(permission)
      if (this.refuses) throw new Error("The user refused.")
    }
    const tool = this.half.tools.find((candidate) => candidate.name === name)
    const result = await tool?.run(input, { session: id, messageID: step.id, permit }).then(
      ({ text, media = [] }) => ({ status: "ok" as const, output: text, attachments: media }),
      (error) => ({ status: "error" as const, output: String(error.message) }),
    )
    story.entries = story.entries.with(-1, { ...step, calls: step.calls.map((call) => ({ ...call, ...result })) })
    return result?.output ?? "no such tool"
  }

  prune(start: string, end: string, summary = "The short of it."): Promise<string> {
    return this.call("prune", { topic: "old work", ranges: [{ start, end, summary }] })
  }

  /** OpenCode compacts the session. Gives what the summariser read. */
  async compact(options: { keepTurns?: number; done?: boolean } = {}): Promise<string> {
    const read = await this.request(this.here, { purpose: "compaction" })
    this.story.compact(undefined, options)
    return wire(read).join("\n")
  }

  private async scripted(answers: Answer[], flow: () => Promise<void>): Promise<string> {
    const { ui } = this
    const before = ui.said.length
    ui.answers = answers
    await flow()
    const said = ui.said.slice(before).map(({ text }) => text)
    const faults = [...ui.surprises.splice(0), ...ui.answers.map((answer) => `Never asked for ${answer}`)]
    if (faults.length > 0) throw new Error([...faults, ...said].join("\n"))
    return said.join("\n")
  }
}

/** Each message as a provider would get it, without its reasoning. */
export const wire = (sent: readonly Entry[]): string[] =>
  sent.map((entry) => {
    if (entry.kind === "compaction") return `compaction: ${entry.summary}`
    if (entry.kind !== "step") return `user: ${entry.text}${tagSuffix(entry.kind === "user" ? entry.tag : undefined)}`
    const calls = entry.calls.map(
      (call) => `${call.tool} ${JSON.stringify(call.input)} → ${resultText(call)}${tagSuffix(call.tag)}`,
    )
    return ["assistant:", entry.text, ...calls].filter(Boolean).join(" ")
  })

export const count = (text: string, part: string): number => text.split(part).length - 1
