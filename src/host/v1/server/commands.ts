import type { Config } from "@opencode-ai/plugin"
import type { Part, TextPart, TextPartInput, UserMessage } from "@opencode-ai/sdk/v2"
import { messageOf } from "../../../app/errors.ts"
import type { CommandResult, ServerHalf } from "../../../app/ports.ts"
import { findModel } from "../../../core/model.ts"
import type { Api } from "../api.ts"
import type { Catalog } from "../catalog.ts"
import type { Message } from "../message.ts"
import { answerPart, obstacleToPosting, post, selectionOf } from "../post.ts"
import { AnswerGate } from "./answer-gate.ts"

/** An argument that nobody gives. With any other template the host expands `@file` and runs !`shell` in ours. */
const TEMPLATE = "$9999"
const DEFAULT_TITLE = "New session - "
const RECENT = 20

/** The one way to stop the host from turning a command into a message. */
export class CommandHandled extends Error {}

const isReply = (part: Part): part is TextPart => part.type === "text" && part.metadata?.ctree === "reply"

/**
 * V1 turns every command into a user message and starts a turn. To answer with no model request, the message becomes
 * the answer, the turn is aborted just before it would ask the model, and the empty step that it opened is deleted.
 */
export class Commands {
  private readonly ours = new Set<string>()
  /** Sessions whose running turn is only an answer. */
  private readonly answering = new Set<string>()
  private readonly gate = new AnswerGate()
  /** Sessions whose turn we have told the host to abort. */
  private readonly aborted = new Set<string>()
  private readonly untidy = new Set<string>()
  /** Sessions that hold nothing but answers, and have no title yet. */
  private readonly untitled = new Set<string>()
  /** Answers that wait for a busy session. */
  private readonly late = new Map<string, string[]>()

  constructor(
    private readonly api: Api,
    private readonly catalog: Catalog,
    private readonly half: ServerHalf,
  ) {}

  /** A user's own command of the same name wins. */
  register(config: Config): void {
    config.command ??= {}
    for (const { name, description } of this.half.commands) {
      config.command[name] ??= { template: TEMPLATE, description, subtask: false }
      if (config.command[name].template === TEMPLATE) this.ours.add(name)
    }
  }

  async run(name: string, session: string, text: string, parts: (Part | TextPartInput)[]): Promise<void> {
    if (!this.ours.has(name)) return
    const result = await this.half
      .command(name, session, text)
      .catch((error): CommandResult => ({ kind: "answer", text: messageOf(error) }))
    if (result.kind === "prompt") return void parts.splice(0, parts.length, { type: "text", text: result.text })

    // `opencode run` prints only text that has an end time.
    const time = { start: Date.now(), end: Date.now() }
    const reply = { ...answerPart(result.text), time, metadata: { ctree: "reply" } }
    parts.splice(0, parts.length, reply)
    await this.gate.hold(session)
    const obstacle = await obstacleToPosting(this.api, session)
    if (obstacle) return this.answerAside(session, result.text, obstacle === "busy")
    // The host asks a model for a title when a session has exactly one message that is not synthetic.
    if (await this.isBlank(session)) reply.synthetic = true
  }

  /** Sees each user message just before it is stored. */
  async beforeStoring(info: UserMessage, parts: readonly Part[]): Promise<void> {
    const session = info.sessionID
    if (parts.some(isReply)) {
      this.answering.add(session)
      await this.keepSelection(info)
    } else if (parts.some((part) => part.type !== "text" || !part.ignored)) {
      await this.gate.pass(session)
      this.answering.delete(session)
      this.aborted.delete(session)
      if (this.untitled.delete(session)) await this.hideAnswers(session)
    }
  }

  /** Aborts the turn if it is about to send an answer to the model, and says whether it was. */
  async stopsRequest(messages: readonly Message[]): Promise<boolean> {
    const reply = messages.at(-1)?.parts.find(isReply)
    // A prompt that waited for the answer can still be stored before it.
    if (!reply || !this.answering.has(reply.sessionID)) return false
    try {
      if (reply.synthetic) await this.api.savePart({ ...reply, synthetic: false, time: undefined })
    } finally {
      await this.abort(reply.sessionID)
    }
    return true
  }

  /** A compaction that is due would come before that request. It can wait for a real prompt. */
  async stopCompaction(session: string): Promise<void> {
    if (this.answering.has(session)) await this.abort(session)
  }

  /**
   * Call it as a request is about to leave. If the command moved its session, the abort went to the new folder's
   * instance while the turn runs on in this one. The host takes this error for an abort.
   */
  throwIfAborted(session: string): void {
    if (this.aborted.has(session)) throw new DOMException("Aborted", "AbortError")
  }

  async onIdle(session: string): Promise<void> {
    this.aborted.delete(session)
    this.gate.turnEnded(session)
    if (this.untidy.delete(session)) await this.tidy(session).finally(() => this.gate.release(session))
    const answers = this.late.get(session)
    if (!answers || (await obstacleToPosting(this.api, session)) || !this.late.delete(session)) return
    const selection = await selectionOf(this.api, this.catalog, session)
    for (const text of answers) await post(this.api, session, answerPart(text), selection)
  }

  private async abort(session: string): Promise<void> {
    this.answering.delete(session)
    this.aborted.add(session)
    this.untidy.add(session)
    await this.api.abort(session)
  }

  private async answerAside(session: string, text: string, postLater: boolean): Promise<never> {
    this.gate.release(session)
    if (postLater) this.late.set(session, [...(this.late.get(session) ?? []), text])
    const toast = { title: "ctree", message: text, variant: "info", duration: 10_000 }
    await this.api.send("POST", "/tui/show-toast", toast).catch(() => {})
    throw new CommandHandled(answerPart(text).text)
  }

  /** A script's command names no agent or variant, and the host would reset both. */
  private async keepSelection(info: UserMessage): Promise<void> {
    const { agent = info.agent, model: last } = await selectionOf(this.api, this.catalog, info.sessionID)
    // The turn would fail on a model that is not here, as an imported session's may be.
    const isHere = last && findModel(await this.catalog.models(), { providerID: last.providerID, id: last.modelID })
    const model = isHere ? last : info.model
    const fields = ["providerID", "modelID", "variant"] as const
    if (agent === info.agent && fields.every((field) => model[field] === info.model[field])) return
    Object.assign(info, { agent, model })
    // The session's own record has changed already, and only a prompt can set it.
    const setter = await post(this.api, info.sessionID, { ...answerPart(""), synthetic: true }, { agent, model })
    await this.api.deleteMessage(info.sessionID, setter.info.id)
  }

  private async isBlank(session: string): Promise<boolean> {
    if (!(await this.api.session(session)).title.startsWith(DEFAULT_TITLE)) return false
    if ((await this.api.messages(session, 1)).length > 0) return false
    this.untitled.add(session)
    return true
  }

  /** Makes the first real prompt the only one that counts, so that the session gets its title. */
  private async hideAnswers(session: string): Promise<void> {
    for (const { parts } of await this.api.messages(session, RECENT)) {
      for (const part of parts.filter(isReply)) await this.api.savePart({ ...part, synthetic: true, time: undefined })
    }
  }

  /** Deletes what aborted turns left after their answers: an empty step, or a compaction that never ran. */
  private async tidy(session: string): Promise<void> {
    const messages = await this.api.messages(session, RECENT)
    for (const [index, { info, parts }] of messages.entries()) {
      if (!messages[index - 1]?.parts.some(isReply)) continue
      const unrun = parts.some((part) => part.type === "compaction" && part.auto) && index === messages.length - 1
      if (!unrun && (info.role !== "assistant" || parts.length > 0)) continue
      // The next prompt may have started already. Then this waits for its end.
      await this.api.deleteMessage(session, info.id).catch(() => this.untidy.add(session))
    }
  }
}
