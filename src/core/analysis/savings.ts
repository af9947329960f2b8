// A session's account. What it paid is known from the usage that the provider reported. What OpenCode would have paid
// alone is played out beside it, request by request: the same messages, none hidden, and the host's own compactions.
import { isReminder } from "../journal/edit.ts"
import type { Tally } from "../journal/line.ts"
import { memoized } from "../memo.ts"
import { findModel, type Model, type ModelRef, sameModel } from "../model.ts"
import { carryOver, compactionsBefore, keptTail } from "../projection/carry-over.ts"
import { countTags } from "../projection/tags.ts"
import type { Session } from "../session.ts"
import { type CompactionEntry, type Entry, entriesAfter, type StepEntry, type Usage } from "../transcript/entry.ts"
import { countBelow, type Key, orderOf } from "../transcript/key.ts"
import { entryTokens, hasUsage, promptTokens, replyTokens, totalTokens } from "../transcript/tokens.ts"
import { breaksOf } from "./cache.ts"
import { compactionCost, sizeAfterCompaction } from "./host-compaction.ts"
import { refetchesIn } from "./refetches.ts"
import { answeredAt, promptCost, type Tariff, tariffOf } from "./tariff.ts"

/** What the system note and the two tool definitions add to a request, rounded up. A test holds them to it. */
export const FIXED_OVERHEAD = 400
export const TAG_OVERHEAD = 3

/** What we add to a request that holds these messages. */
export const overheadOf = (sent: readonly Entry[]): number => FIXED_OVERHEAD + countTags(sent) * TAG_OVERHEAD

export interface Savings extends Tally {
  /** False when messages from before a compaction are out of sight, and no line has their totals. */
  readonly isWhole: boolean
}

const NOTHING: Tally = {
  requests: 0,
  extraRequests: 0,
  notSent: 0,
  overhead: 0,
  rewritten: 0,
  billAlone: 0,
  compactionsAlone: 0,
  size: 0,
  sizeAlone: 0,
  cachedAlone: 0,
  net: 0,
  dollars: 0,
}

/** Covers the session's own requests, since its parent has accounted for the rest. */
export const savingsOf = memoized((session: Session): Savings => {
  const { transcript, window, journal, branch } = session
  const prepared = compactionsBefore(window, journal.lines).at(-1)?.data
  const [compaction] = window
  const carried = compaction && prepared?.tally
  const start = carried ? transcript.indexOf(compaction) : 0
  const ownFrom = transcript.length - entriesAfter(transcript, branch?.anchor).length

  const account = new Account(session, carried || NOTHING)
  if (prepared?.sessionID !== session.id) account.forget()
  // A window has the messages that its compaction kept right behind it, and their requests were made before it.
  const tailEnd = start + keptTail(transcript.slice(start)).length
  for (let index = start; index < transcript.length; index++) {
    if (index === start || index >= tailEnd) account.add(index)
    if (index < ownFrom) account.forget()
  }
  return { ...account.close(), isWhole: Boolean(carried) || !session.isCutAfter(branch?.anchor) }
})

/** The host compacts by itself only above this share of its limit, however the last results were estimated. */
const NEAR_LIMIT = 0.85

type Answered = StepEntry & { usage: Usage }

interface Route {
  readonly model: ModelRef | undefined
  readonly listed: Model | undefined
  readonly tariff: Tariff
  /** Dollars for a token of plain input. */
  readonly unit: number
  readonly compactsAt: number
}

class Account {
  private tally: Tally
  /** The request before, unless a compaction has come since. */
  private previous: Answered | undefined
  /** Tokens of the messages since that request, and how many of them OpenCode alone would not have. */
  private since = { tokens: 0, ours: 0 }
  private tags = 0
  /** Tokens that we put back after the last compaction. */
  private putBack = 0
  /** Whether OpenCode alone would have sent other messages by now. Until then its compactions are the real ones. */
  private hasParted: boolean
  /** Where in the transcript OpenCode alone would last have compacted. */
  private aloneFrom = 0
  private route: Route
  private readonly breaks: number[]
  private readonly reminders: number[]
  private readonly refetches: ReadonlySet<Key>

  constructor(
    private readonly session: Session,
    from: Tally,
  ) {
    const ascending = (a: number, b: number) => a - b
    this.tally = { ...from }
    this.hasParted = from.notSent !== 0
    this.route = this.routeOf(session.nextModel)
    this.breaks = [...new Set(session.edits.flatMap(breaksOf))].sort(ascending)
    this.reminders = session.edits.flatMap(({ edit, switches }) => (isReminder(edit) ? (switches[0] ?? []) : []))
    this.reminders.sort(ascending)
    this.refetches = refetchesIn(session)
  }

  add(index: number): void {
    const entry = this.session.transcript[index] as Entry
    if (entry.kind === "compaction") {
      if (entry.done) this.addCompaction(entry, index)
      return
    }
    const isExtra = hasUsage(entry) && this.isExtra(entry)
    if (hasUsage(entry)) this.addRequest(entry, index, isExtra)
    const [tokens, tags] = [entryTokens(entry), this.session.options.enabled ? countTags([entry]) : 0]
    this.since.tokens += tokens + tags * TAG_OVERHEAD
    this.since.ours += (isExtra ? tokens : 0) + tags * TAG_OVERHEAD
    this.tags += tags
  }

  /** Drops the totals, and keeps where OpenCode alone would stand. */
  forget(): void {
    const { size, sizeAlone, cachedAlone } = this.tally
    this.tally = { ...NOTHING, size, sizeAlone, cachedAlone }
  }

  close(): Tally {
    const { tally, since } = this
    return { ...tally, size: tally.size + since.tokens, sizeAlone: tally.sizeAlone + since.tokens - since.ours }
  }

  /** A step that only pruned, recalled or fetched again would not have been made without us. */
  private isExtra({ calls }: StepEntry): boolean {
    return calls.length > 0 && calls.every((call) => call.effect === "context" || this.refetches.has(call.key))
  }

  private addRequest(step: Answered, index: number, isExtra: boolean): void {
    const { tally, previous, since, session } = this
    if (!this.route.model || !sameModel(step.model, this.route.model)) this.route = this.routeOf(step.model)
    const { tariff } = this.route
    const size = promptTokens(step.usage)
    const before = previous ? promptTokens(previous.usage) : 0
    const isBetween = (moments: readonly number[]) =>
      moments.length > 0 && countBelow(moments, orderOf(step.key)) > countBelow(moments, orderOf(previous?.key ?? null))
    const isEdited = previous !== undefined && isBetween(this.breaks)
    const overhead = this.putBack + (session.options.enabled ? FIXED_OVERHEAD + this.tags * TAG_OVERHEAD : 0)

    // The provider's own count of what was added is the best, but it tells nothing across an edit.
    const added = previous && !isEdited && !isBetween(this.reminders) ? size - before : since.tokens
    if (!previous && !this.hasParted) tally.sizeAlone = size - overhead
    else tally.sizeAlone = Math.max(0, tally.sizeAlone + added - since.ours)
    this.hasParted ||= isEdited

    const { cacheRead } = step.usage
    const isCold = previous && (!sameModel(previous.model, step.model) || isExpired(previous, step, tariff))
    if (isCold && isEdited) tally.cachedAlone = Math.min(cacheRead, session.fixed)
    // A miss that no edit of ours explains would have happened anyway.
    else if (previous && !isEdited) {
      const isNearHit = cacheRead > before / 2
      tally.cachedAlone = isNearHit ? tally.cachedAlone - (before - cacheRead) : Math.min(tally.cachedAlone, cacheRead)
    } else if (!previous && !this.hasParted) tally.cachedAlone = cacheRead
    if (isEdited && !isCold) tally.rewritten += Math.max(0, size - since.tokens - cacheRead)

    this.pay(-promptCost(tariff, size, cacheRead) - (isExtra ? tariff.ratesAt(size).output * replyTokens(step) : 0))
    if (isExtra) tally.extraRequests++
    else this.requestAlone(index)
    tally.requests++
    tally.size = size
    tally.overhead += overhead
    if (this.hasParted) tally.notSent += (isExtra ? 0 : tally.sizeAlone) - size + overhead
    this.previous = step
    this.since = { tokens: 0, ours: 0 }
  }

  private requestAlone(index: number): void {
    const { tally, session } = this
    const { tariff, compactsAt, listed } = this.route
    if (this.hasParted && tally.sizeAlone >= compactsAt) {
      const fixed = Math.max(0, session.fixed - this.putBack)
      this.payAlone(compactionCost(tariff, tally.sizeAlone, tally.cachedAlone))
      tally.compactionsAlone++
      tally.sizeAlone = sizeAfterCompaction(session.transcript.slice(this.aloneFrom, index), fixed, listed)
      tally.cachedAlone = fixed
      this.aloneFrom = index
    }
    this.payAlone(promptCost(tariff, tally.sizeAlone, tally.cachedAlone))
    tally.cachedAlone = tally.sizeAlone
  }

  private addCompaction({ key, cost }: CompactionEntry, index: number): void {
    const { tally, session } = this
    const { tariff, unit, compactsAt } = this.route
    const size = tally.sizeAlone + this.since.tokens
    // The summariser gets trimmed results back, which no cache holds.
    const estimate = compactionCost(tariff, Math.min(size, compactsAt), this.hasParted ? session.fixed : size)
    const paid = unit > 0 && cost > 0 ? cost / unit : estimate
    this.pay(-paid)
    if (!this.hasParted) {
      this.payAlone(paid)
      tally.compactionsAlone++
    } else if (tally.size + this.since.tokens < compactsAt * NEAR_LIMIT) {
      // The user asked for it, and would have done so without us too.
      this.payAlone(compactionCost(tariff, size, tally.cachedAlone))
      tally.compactionsAlone++
      this.hasParted = false
    }
    if (!this.hasParted) this.aloneFrom = index
    const { window, windowIndex, edits, reading } = session
    this.putBack = key === window[0]?.key ? totalTokens(carryOver(windowIndex, edits, reading.past).notes) : 0
    this.previous = undefined
    this.tags = 0
  }

  private pay(saved: number): void {
    this.tally.net += saved
    this.tally.dollars += saved * this.route.unit
  }

  private payAlone(cost: number): void {
    this.tally.billAlone += cost
    this.pay(cost)
  }

  private routeOf(ref: ModelRef | undefined): Route {
    const model = findModel(this.session.models, ref)
    return {
      model: ref,
      listed: model,
      tariff: tariffOf(model, ref, this.session.transcript),
      unit: (model?.prices?.input ?? 0) / 1e6,
      compactsAt: model?.compactsAt ?? Number.POSITIVE_INFINITY,
    }
  }
}

const isExpired = (before: StepEntry, step: StepEntry, { life }: Tariff): boolean =>
  step.created - answeredAt(before) > life
