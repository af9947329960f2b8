import { type Edit, startOf } from "../journal/edit.ts"
import type { SessionEdit } from "../journal/session-journal.ts"
import { sameModel } from "../model.ts"
import { keptTail } from "../projection/carry-over.ts"
import type { Session } from "../session.ts"
import type { Entry } from "../transcript/entry.ts"
import { orderOf } from "../transcript/key.ts"
import { entryTokens, hasUsage } from "../transcript/tokens.ts"
import { answeredAt, type Tariff } from "./tariff.ts"

/** How many blocks or messages a provider looks back for the end of an earlier request. */
const LOOK_BACK = 20

/** When an edit broke the cache. A note that is added at the end breaks nothing, and one that is taken back does. */
export const breaksOf = ({ edit, switches }: SessionEdit): readonly number[] =>
  edit.kind === "note" || edit.freed === 0 ? switches.slice(1) : switches

/**
 * How much of a session's next request the provider has cached, and how much an edit would leave. Places are indexes
 * into `sent`, and tokens are those of messages: the system prompt and the tools come first, and no edit touches them.
 */
export class CacheState {
  /** The tokens before each place. */
  private readonly before = [0]
  /** The first place at which a change still lets the provider find what precedes it. */
  private readonly reach: number
  /** The first place that is not cached. */
  private readonly end: number

  constructor(
    private readonly session: Session,
    readonly tariff: Tariff,
    now: number,
  ) {
    const { sent, window, edits, nextModel } = session
    for (const entry of sent) this.before.push((this.before.at(-1) ?? 0) + entryTokens(entry))
    this.reach = reachOf(sent, tariff, now)

    const at = window.findLastIndex((entry) => hasUsage(entry) && (!nextModel || sameModel(entry.model, nextModel)))
    const last = window[at]
    // Nothing is left after a compaction, a switch to another model or a long pause.
    if (last?.kind !== "step" || at < keptTail(window).length || now - answeredAt(last) > tariff.life) {
      this.end = 0
      return
    }
    const made = orderOf(last.key)
    const news = edits.filter((applied) => (applied.switches.at(-1) ?? 0) >= made && breaksOf(applied).length > 0)
    const changed = this.placeOf(news.flatMap((applied) => (session.windowIndex.reaches(applied) ? applied.edit : [])))
    const asked = this.placeAfter(last.created - 1)
    this.end = changed >= asked ? asked : changed < this.reach ? 0 : changed
  }

  /** Tokens that the request reads from the cache as it stands. */
  get held(): number {
    return this.before[this.end] ?? 0
  }

  /** Tokens that it still reads after a change at this place. */
  heldAfterChangeAt(place: number): number {
    if (place >= this.end) return this.held
    return place < this.reach ? 0 : (this.before[place] ?? 0)
  }

  /** Tokens from this place to the end of what is cached. */
  heldFrom(place: number): number {
    return Math.max(0, this.held - (this.before[place] ?? this.held))
  }

  /** The first place that these edits change. */
  placeOf(edits: readonly Edit[]): number {
    const earliest = (some: readonly Edit[]) =>
      some.reduce((first, edit) => Math.min(first, Math.floor(orderOf(startOf(edit)))), Number.POSITIVE_INFINITY)
    const place = this.placeAfter(earliest(edits) - 1)
    // A range's text is joined to the message before it.
    const isRange = edits.length > 0 && earliest(edits.filter(({ kind }) => kind === "range")) === earliest(edits)
    return isRange ? Math.max(0, place - 1) : place
  }

  private placeAfter(time: number): number {
    const { sent } = this.session
    const place = sent.findIndex((entry) => (entry.kind === "user" || entry.kind === "step") && entry.created > time)
    return place < 0 ? sent.length : place
  }
}

function reachOf(sent: readonly Entry[], { lookBack, life }: Tariff, now: number): number {
  if (lookBack === "prefix") return 0
  let positions = 0
  for (let place = sent.length - 1; place >= 0; place--) {
    const entry = sent[place] as Entry
    positions += lookBack === "blocks" ? blocksIn(entry) : 1
    if (positions >= LOOK_BACK || (entry.kind === "step" && now - answeredAt(entry) > life)) return place + 1
  }
  return 0
}

/** A run of calls counts as one block, and so does a run of results. */
function blocksIn(entry: Entry): number {
  if (entry.kind !== "step") return 1
  return Number(entry.reasoning !== "") + Number(entry.text !== "") + (entry.calls.length > 0 ? 2 : 0)
}
