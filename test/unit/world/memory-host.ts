import type { DraftRequest, Host } from "../../../src/app/ports.ts"
import { findModel, type ModelRef } from "../../../src/core/model.ts"
import { copiedAction } from "../../../src/core/transcript/copy.ts"
import { type Call, windowOf } from "../../../src/core/transcript/entry.ts"
import type { SessionInfo } from "../../../src/core/transcript/session-info.ts"
import { V1, V2 } from "../../../src/host/shared/traits.ts"
import { MODELS, type Story } from "../../story.ts"

export interface Stored {
  info: SessionInfo
  story: Story
  archived?: boolean
}

/** OpenCode in memory. As V1 it can clear and erase results, and records no fork's origin. */
export class MemoryHost implements Host {
  readonly directory = "/project"
  readonly stored = new Map<string, Stored>()
  /** What was done to it, in order. */
  readonly log: string[] = []
  readonly drafts: DraftRequest[] = []
  drafter: (request: DraftRequest) => string | Promise<string> = () => "## Outcome\nIt works."
  /** Runs before each change, to delay it or to make it fail. */
  before: (method: string) => unknown = () => {}
  onRemoved: (id: string) => unknown = () => {}
  pluginNames = ["opencode-context-tree"]
  setCleared: Host["setCleared"]
  eraseResult: Host["eraseResult"]
  private made = 0

  readonly traits: Host["traits"]

  constructor(readonly generation: "v1" | "v2") {
    this.traits = generation === "v1" ? V1 : V2
    if (generation === "v2") return
    this.setCleared = async (id, message, place, cleared) => this.changeCall(id, message, place, { cleared })
    this.eraseResult = async (id, message, place, output) => this.changeCall(id, message, place, { output })
  }

  /** What the server half gets. On V2 it cannot fork or draft, and reads only from the last compaction on. */
  asServer(): Host {
    if (this.generation === "v1") return this
    const transcript = async (id: string) => windowOf(await this.transcript(id))
    return Object.assign(Object.create(this), {
      transcript,
      archiveOwner: async () => "memory",
      fork: undefined,
      draft: undefined,
    })
  }

  add(story: Story, info: Partial<SessionInfo> = {}): SessionInfo {
    const session = { id: `ses_${++this.made}`, title: "Fix the build", created: Date.now(), ...info }
    this.stored.set(session.id, { info: session, story })
    return session
  }

  get(id: string): Stored {
    const stored = this.stored.get(id)
    if (!stored) throw new Error(`No session ${id}`)
    return stored
  }

  change(id: string, fields: Partial<SessionInfo>): void {
    this.get(id).info = { ...this.get(id).info, ...fields }
  }

  version = async () => (this.generation === "v1" ? "1.19.5" : "2.2.5")
  plugins = async () => this.pluginNames
  models = async () => MODELS
  session = async (id: string) => this.stored.get(id)?.info
  allSessions = async () => [...this.stored.values()].map(({ info }) => info)
  sessions = async () => (await this.allSessions()).filter((info) => !info.parentID)
  transcript = async (id: string) => this.get(id).story.entries

  async isBusy(id: string) {
    return this.get(id).story.entries.some((entry) => entry.kind === "step" && entry.status === "running")
  }

  async activities() {
    const ids = [...this.stored.keys()]
    const busy = await Promise.all(ids.map((id) => this.isBusy(id)))
    return new Map(ids.filter((_, place) => busy[place]).map((id) => [id, "running" as const]))
  }

  async remove(id: string) {
    await this.note("remove")
    this.stored.delete(id)
    await this.onRemoved(id)
  }

  async stop(id: string) {
    await this.note("stop")
    const { story } = this.get(id)
    story.entries = story.entries.map((entry) =>
      entry.kind === "step" && entry.status === "running" ? { ...entry, status: "aborted" } : entry,
    )
  }

  async update(id: string, { archived, ...fields }: { title?: string; stamp?: unknown; archived?: boolean }) {
    await this.before("update")
    this.change(id, JSON.parse(JSON.stringify(fields)))
    if (archived === undefined) return
    this.get(id).archived = archived
    this.change(id, { archived })
  }

  async setModel(id: string, model: ModelRef) {
    await this.note("setModel")
    this.change(id, { model })
    this.get(id).story.switchTo(findModel(MODELS, model) ?? this.get(id).story.model)
  }

  async move(id: string, directory: string) {
    await this.note("move")
    this.change(id, { directory })
  }

  async prompt(id: string, text: string) {
    await this.note("prompt")
    this.get(id).story.user(text)
  }

  async post(id: string, text: string) {
    await this.note("post")
    this.get(id).story.copy(text.replace(/\n\n\[ctree \w+\]$/, ""), copiedAction(text))
  }

  async fork(id: string, before: string | undefined) {
    await this.note("fork")
    const { info, story } = this.get(id)
    const length = before === undefined ? undefined : story.entries.findIndex((entry) => entry.id === before)
    const forkOf = this.generation === "v2" ? id : undefined
    return this.add(story.fork(length), {
      title: `${info.title} (fork #1)`,
      model: info.model,
      directory: info.directory,
      stamp: info.stamp,
      forkOf,
    })
  }

  async draft(request: DraftRequest) {
    await this.note("draft")
    this.drafts.push(request)
    return this.drafter(request)
  }

  private async note(method: string) {
    await this.before(method)
    this.log.push(method)
  }

  private changeCall(id: string, message: string, place: number, fields: Partial<Call>) {
    const { story } = this.get(id)
    story.entries = story.entries.map((entry) =>
      entry.id === message && entry.kind === "step"
        ? { ...entry, calls: entry.calls.map((call, at) => (at === place ? { ...call, ...fields } : call)) }
        : entry,
    )
  }
}
