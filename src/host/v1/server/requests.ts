import type { ToolListItem, UserMessage } from "@opencode-ai/sdk/v2"
import type { ModelRequest, OfferedTools, ServerHalf } from "../../../app/ports.ts"
import { windowOf } from "../../../core/transcript/entry.ts"
import type { PromptParts } from "../../../core/transcript/session-info.ts"
import { withNeighboursChanges } from "../../shared/neighbours.ts"
import { type Located, upToLastSent } from "../../shared/weave.ts"
import type { Api } from "../api.ts"
import type { Catalog } from "../catalog.ts"
import { isDraftPrompt } from "../draft.ts"
import { toEntries } from "../entries.ts"
import type { Transcripts } from "../follow.ts"
import { lastPrompt, type Message } from "../message.ts"
import { selectionOf } from "../post.ts"
import { applyEntries, locate, wasApplied } from "./apply.ts"
import { toolFilter } from "./permissions.ts"
import { isTurnPrompt, splitSystem } from "./system-prompt.ts"

/** The host flattens what it summarises into one message, and cuts each result there. */
const SUMMARISED_RESULT_CHARS = 2000
const NO_TOOLS: OfferedTools = { prune: false, recall: false }

export const sessionOf = (messages: readonly Message[]) => messages.find(({ info }) => info.sessionID)?.info.sessionID

/** Shapes a model request, which V1 shows to a plugin piece by piece: the messages, the system prompt, the tools. */
export class Requests {
  /** Sessions whose next messages are a compaction's. The messages themselves do not tell. */
  private readonly compacting = new Set<string>()
  /** What each busy session is answering. */
  private readonly turns = new Map<string, { prompt: UserMessage; isDraft: boolean }>()
  private readonly offeredTo: ReturnType<typeof toolFilter>

  constructor(
    private readonly api: Api,
    private readonly catalog: Catalog,
    private readonly half: ServerHalf,
    private readonly transcripts: Transcripts,
  ) {
    this.offeredTo = toolFilter(api, catalog)
    api.on("session.idle", ({ properties: { sessionID } }) => {
      this.compacting.delete(sessionID)
      this.turns.delete(sessionID)
    })
    // A compaction with nothing to summarise shows no message that could name its session.
    api.on("message.updated", ({ properties: { info } }) => {
      if (info.role === "assistant" && info.summary && !info.finish) this.compacting.delete(info.sessionID)
    })
  }

  async beforeCompaction(session: string): Promise<void> {
    if (this.turns.get(session)?.isDraft) await this.api.abort(session)
    else this.compacting.add(session)
  }

  isForCompaction(messages: readonly Message[]): boolean {
    return this.compacting.has(sessionOf(messages) ?? "")
  }

  async shapeMessages(messages: Message[]): Promise<void> {
    const session = sessionOf(messages)
    if (!session || wasApplied(messages)) return
    const purpose = this.compacting.delete(session) ? "compaction" : "turn"
    const prompt = lastPrompt(messages) ?? (await this.standInPrompt(session))
    const isDraft = isDraftPrompt(messages[0])
    if (purpose === "turn") this.turns.set(session, { prompt, isDraft })
    if (isDraft) return
    const model = { providerID: prompt.model.providerID, id: prompt.model.modelID }
    let located: Located
    let request: Pick<ModelRequest, "purpose" | "offered" | "resultLimit"> =
      purpose === "turn"
        ? { purpose, offered: await this.offered(prompt) }
        : { purpose, offered: NO_TOOLS, resultLimit: SUMMARISED_RESULT_CHARS }
    try {
      located = await this.locateStored(session, messages, purpose)
    } catch (error) {
      // The keys are right without storage, but ids may have shifted, so no edit is made on the strength of them.
      this.half.fault(session, error)
      located = locate(messages, toEntries(messages))
      if (purpose === "turn") request = { ...request, purpose: "aside" }
    }
    const passed = new Set(purpose === "turn" ? [] : located.owners)
    const entries = purpose === "turn" ? located.entries : located.entries.filter((_, index) => passed.has(index))
    applyEntries(messages, located, await this.half.prepare({ session, entries, model, ...request }), prompt)
  }

  /** After a fault in `shapeMessages`, the user's crops still hold. */
  async keepCropsOut(messages: Message[]): Promise<void> {
    const session = sessionOf(messages)
    const prompt = lastPrompt(messages)
    if (!session || !prompt) return
    // The fault may lie in a message that another plugin made.
    const entries = toEntries(messages.filter(({ info, parts }) => info.time && parts?.every((part) => part?.id)))
    applyEntries(messages, locate(messages, entries), await this.half.cropByContent(session, entries), prompt)
  }

  /** With no other plugin, the request is the stored window itself. */
  private async locateStored(session: string, messages: readonly Message[], purpose: string): Promise<Located> {
    if ((await this.catalog.plugins()).length <= 1) {
      const entries = toEntries(messages)
      if (purpose === "turn") this.transcripts.compare(session, entries)
      return locate(messages, entries)
    }
    const located = upToLastSent(locate(messages, windowOf(await this.transcripts.keep(session))))
    return withNeighboursChanges(messages, located, (own) => toEntries(own)[0])
  }

  async shapeSystem(session: string, system: string[]): Promise<void> {
    const turn = this.turns.get(session)
    // The host adds a prompt's `system` to its own coding prompt.
    if (turn?.isDraft) return void system.splice(0, system.length, turn.prompt.system ?? "")
    if (!isTurnPrompt(system)) return
    const systemNote = this.half.systemNote(await this.offered(turn?.prompt))
    if (system.at(-1)?.endsWith(systemNote)) return
    const own = [...system]
    if (turn) this.half.sawPrompt(session, () => this.readPrompt(own, turn.prompt))
    // Joined to the last piece, since some models take only one system message.
    if (await this.half.assists(session)) system.push(`${system.pop()}\n\n${systemNote}`)
  }

  /** The host leaves out the tools that the prompt turns off. It reads this object next, and never stores it. */
  async shapeTools(prompt: UserMessage): Promise<void> {
    if (this.turns.get(prompt.sessionID)?.isDraft || (await this.half.assists(prompt.sessionID))) return
    prompt.tools = { ...prompt.tools, ...Object.fromEntries(this.half.tools.map(({ name }) => [name, false])) }
  }

  /** Crops must still apply when the rules cannot be read. */
  private async offered(prompt: UserMessage | undefined): Promise<OfferedTools> {
    const isOffered = prompt && (await this.offeredTo(prompt).catch(() => undefined))
    return { prune: isOffered?.("prune") ?? true, recall: isOffered?.("recall") ?? true }
  }

  /** The part of a session that is summarised can lie within one turn, and so hold no user message. */
  private async standInPrompt(sessionID: string): Promise<UserMessage> {
    const { agent = "", model = { providerID: "", modelID: "" } } = await selectionOf(this.api, this.catalog, sessionID)
    return { id: "", sessionID, role: "user", time: { created: 0 }, agent, model }
  }

  private async readPrompt(system: readonly string[], prompt: UserMessage): Promise<PromptParts> {
    const { providerID: provider, modelID: model } = prompt.model
    const [all, offered] = await Promise.all([
      this.api.get<ToolListItem[]>("/experimental/tool", { provider, model }),
      this.offeredTo(prompt),
    ])
    const tools = all
      .filter(({ id }) => id !== "invalid" && offered(id))
      .map(({ id, description, parameters }) => ({ name: id, description, schema: parameters }))
    return { system: splitSystem(system), tools }
  }
}
