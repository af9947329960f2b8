import { type CacheMiss, cacheMissesOf } from "./analysis/cache-misses.ts"
import { consumersOf, type Source } from "./analysis/consumers.ts"
import { type Gauge, gaugeOf } from "./analysis/gauge.ts"
import { spendOf } from "./analysis/price.ts"
import { overheadOf, type Savings, savingsOf } from "./analysis/savings.ts"
import { type Budget, budgetFor, fixedTokens } from "./analysis/size.ts"
import { type Tariff, tariffOf } from "./analysis/tariff.ts"
import { type Decision, decisionsOf } from "./journal/describe.ts"
import { sessionName } from "./journal/names.ts"
import type { SessionEdit, SessionJournal } from "./journal/session-journal.ts"
import type { Branch, Tree } from "./journal/tree.ts"
import { memoized } from "./memo.ts"
import { findModel, type Model, type ModelRef, modelName } from "./model.ts"
import type { Options } from "./options.ts"
import { type CroppableResult, croppableResults } from "./policy/crop.ts"
import { toolMatcher } from "./policy/patterns.ts"
import { type CallTest, protection } from "./policy/protection.ts"
import { pastIn } from "./projection/carry-over.ts"
import { Projection, type Reading } from "./projection/projection.ts"
import { compactionOf, type Entry, entriesAfter, isStep, tipOf, windowOf } from "./transcript/entry.ts"
import { type Key, orderOf } from "./transcript/key.ts"
import { type PromptParts, type SessionInfo, withoutReverted } from "./transcript/session-info.ts"

/** What a session is made from. Everything else about it is worked out from these. */
export interface SessionSource {
  readonly id: string
  /** Absent for a session that was deleted, and where only its messages matter. */
  readonly info?: SessionInfo
  readonly tree: Tree
  /** The stored messages. They may start at the last compaction. */
  readonly transcript: readonly Entry[]
  readonly models: readonly Model[]
  readonly options: Options
  /** The folder that relative paths start from, unless `info` has the session's own. */
  readonly directory: string
}

/**
 * One session as it is now: its place in its tree, its messages, its edits, and every figure that follows from them.
 * Flows, rules, tools, reports and the screen all take this, so they cannot disagree with each other or with the request.
 *
 * It never changes. After an action or a new message, load another. Each figure is worked out when first asked for.
 * Where there is only a list of messages and some edits, with no tree or model, use a `Projection`.
 */
export class Session extends Projection {
  readonly id: string
  readonly info: SessionInfo | undefined
  readonly tree: Tree
  /** Absent for the tree's root. */
  readonly branch: Branch | undefined
  readonly journal: SessionJournal
  /** Without what OpenCode's own pending undo hides. */
  readonly transcript: readonly Entry[]
  /** The model that answered last. */
  readonly lastModel: ModelRef | undefined
  /** The model that it is on, if the host still offers it. */
  readonly model: Model | undefined
  readonly models: readonly Model[]
  readonly options: Options
  readonly directory: string

  /** A request gives `reading`, and may narrow the `edits` to those that its agent gets. */
  constructor(source: SessionSource, request: { reading?: Reading; edits?: readonly SessionEdit[] } = {}) {
    const transcript = withoutReverted(source.transcript, source.info)
    const journal = source.tree.journalOf(source.id)
    const window = windowOf(transcript)
    const { model: asked, past = pastIn(transcript, window, journal.lines), ...reading } = request.reading ?? {}
    const find = (wanted: ModelRef | undefined) => findModel(source.models, wanted)
    const lastModel = transcript.findLast(isStep)?.model
    const model = asked ? find(asked) : (find(source.info?.model) ?? find(lastModel))
    // After a switch to a smaller model, less can be put back behind a compaction's summary.
    const fitted = past && { ...past, ceiling: Math.min(past.ceiling, model?.compactsAt ?? past.ceiling) }
    const reader = asked && { ...asked, bindsThinking: chosenBinding(source.options, asked) ?? model?.bindsThinking }
    super(window, request.edits ?? journal.edits, { ...reading, model: reader, past: fitted })
    this.lastModel = lastModel
    this.model = model
    this.id = source.id
    this.info = source.info
    this.tree = source.tree
    this.branch = source.tree.branches.get(source.id)
    this.journal = journal
    this.transcript = transcript
    this.models = source.models
    this.options = source.options
    this.directory = source.info?.directory ?? source.directory
  }

  get name(): string {
    return sessionName(this.tree, this.id, this.info)
  }

  get tip(): Key | null {
    return tipOf(this.transcript)
  }

  /** The messages that it did not copy from its parent. */
  get own(): readonly Entry[] {
    return entriesAfter(this.transcript, this.branch?.anchor)
  }

  get budget(): Budget {
    return budgetFor(this.options.maxContextLimit, this.model)
  }

  /** Whether the user's lists, or the kind of call, put a result out of reach of prunes and rules. */
  get isProtected(): CallTest {
    return protectionOf(this.options, this.directory)
  }

  /** Right after a compaction, only the history before it can tell. */
  override get fixed(): number {
    return super.fixed || fixedTokens(this.transcript)
  }

  /** Dollars since it was forked. The host's total lags behind a running turn, and may be missing. */
  get spend(): number {
    return Math.max(spendAfter(this.transcript, this.branch?.anchor), this.info?.cost ?? 0)
  }

  /** The prices and the cache of the model that the next request goes to. */
  get tariff(): Tariff {
    return tariffOf(this.model, this.nextModel, this.window)
  }

  /** The model that the next request goes to, also if the host no longer lists it. */
  get nextModel(): ModelRef | undefined {
    return this.reading.model ?? this.model ?? this.lastModel
  }

  get savings(): Savings {
    return savingsOf(this)
  }

  /** Tokens by which the next request is smaller than the one that OpenCode alone would send. */
  get spared(): number {
    const { hidden, size, model, window } = this
    const isCompacted =
      compactionOf(window) !== undefined || size.tokens + hidden >= (model?.compactsAt ?? Number.POSITIVE_INFINITY)
    // Once either has compacted, the two no longer have the same messages.
    return isCompacted && this.savings.notSent !== 0
      ? this.savings.sizeAlone - size.tokens
      : hidden - overheadOf(this.sent)
  }

  get gauge(): Gauge {
    return gaugeOf(this)
  }

  /** The edits that are on, and still have something in the window to act on. */
  get liveEdits(): readonly SessionEdit[] {
    return liveEditsOf(this)
  }

  /** Why none of these edits does anything now, if none does. */
  lapseOf(edits: readonly SessionEdit[]): "undone" | "no longer applies" | undefined {
    if (edits.some((applied) => applied.active && this.windowIndex.reaches(applied))) return undefined
    return edits.some((applied) => applied.active) ? "no longer applies" : "undone"
  }

  get decisions(): Decision[] {
    return decisionsOf(this.edits)
  }

  /** The results that the model reads whole, each with what protects it under the user's options. */
  get croppable(): ReadonlyMap<Key, CroppableResult> {
    return croppableOf(this)
  }

  /** By step. */
  get cacheMisses(): ReadonlyMap<Key, CacheMiss> {
    return cacheMissesOf(this.transcript, this.edits)
  }

  /** The next request by source. `prompt` tells the system prompt and the tools apart. */
  consumers(prompt: PromptParts | undefined): readonly Source[] {
    return consumersOf(this, prompt)
  }

  /** Whether messages after `point` are out of sight, because the host gave the transcript only from a compaction on. */
  isCutAfter(point: Key | null | undefined): boolean {
    const compaction = compactionOf(this.transcript)
    return compaction !== undefined && orderOf(compaction.key) > orderOf(point ?? null)
  }
}

const liveEditsOf = memoized(({ edits, windowIndex }: Session) =>
  edits.filter((applied) => applied.active && windowIndex.reaches(applied)),
)

const croppableOf = memoized((session: Session) => croppableResults(session, session.options.crop, session.directory))

const chosenBinding = ({ boundThinking }: Options, model: ModelRef): boolean | undefined =>
  Object.entries(boundThinking).findLast(([glob]) => [modelName(model), model.id].some(toolMatcher([glob])))?.[1]

const protectionOf = memoized(({ protectedTools, protectedFilePatterns }: Options, directory: string) =>
  protection(protectedTools, protectedFilePatterns, directory),
)

const spendAfter = memoized((entries: readonly Entry[], anchor: Key | null | undefined) =>
  spendOf(entriesAfter(entries, anchor)),
)
