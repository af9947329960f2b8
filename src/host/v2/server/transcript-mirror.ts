import type { Entry } from "../../../core/transcript/entry.ts"
import { EntryList } from "../entries.ts"
import { toStep } from "../step.ts"
import type { HostEvent, Message, Row, StepRow } from "../types.ts"
import { advanceStep, startedStep } from "./step-events.ts"

type Parked = Extract<HostEvent, { type: "session.inbox.enqueued" }>["data"]["item"]

/** For each message of a request, the index of its entry. A result has its step's, and anything else has -1. */
type Owners = readonly number[]

const CHARS_OF_AN_EMPTY_ENTRY = 400

/** A session from its last compaction on: fetched once, then kept up by the host's events. */
export class TranscriptMirror {
  /** Roughly the memory that it holds, in characters. */
  weight = 0
  private readonly list = new EntryList()
  private readonly inbox = new Map<string, Parked>()
  /** The step whose every event was seen so far. One that was running during the fetch is never completed here. */
  private running: StepRow | undefined
  /** The host numbers each session's stored events. After a number is skipped, another process has written to it. */
  private sequence: number | undefined

  /** `knownUntil` is when the fetch began, and from then on the time of the last event of an unbroken run. */
  constructor(
    rows: readonly Row[],
    private knownUntil: number,
  ) {
    for (const row of rows) this.list.add(row)
    for (const entry of this.entries) this.weight += weightOf(entry)
  }

  get entries(): readonly Entry[] {
    return this.list.entries
  }

  /** What a fetch would give, a running step included. `undefined` if the session has changed in ways not heard here. */
  snapshot(changedAt: number): Entry[] | undefined {
    if (changedAt > this.knownUntil) return undefined
    const at = this.entries.findLastIndex((entry) => entry.kind === "step")
    const step = this.entries[at]
    if (step?.kind !== "step" || step.status !== "running") return [...this.entries]
    return this.running && this.entries.with(at, toStep(this.running, step.key))
  }

  /** Returns false when the event changed the session in a way that only a new fetch can follow. */
  apply(event: HostEvent): boolean {
    if ("durable" in event && event.durable) {
      const { seq } = event.durable
      if (seq !== (this.sequence ?? seq - 1) + 1) this.knownUntil = 0
      else if (this.knownUntil > 0) this.knownUntil = Math.max(this.knownUntil, event.created)
      this.sequence = seq
    }
    switch (event.type) {
      case "session.inbox.enqueued":
        this.inbox.set(event.data.inboxID, event.data.item)
        return true
      case "session.inbox.cancelled":
        this.inbox.delete(event.data.inboxID)
        return true
      case "session.inbox.delivered":
        return this.deliver(event.data.inboxID, event.created)
      case "session.synthetic":
        this.add({ ...event.data, type: "synthetic", id: rowID(event), time: { created: event.created } })
        return true
      case "session.step.started":
        // A retried step gets a new time, and so a new key.
        if (this.running || this.list.indexes.has(event.data.assistantMessageID)) return false
        this.running = startedStep(event)
        this.add(this.running)
        return true
      case "session.compaction.started":
      case "session.compaction.ended":
      case "session.compaction.failed":
      case "session.revert.committed":
      case "session.skill.activated":
      case "session.shell.started":
      case "session.shell.ended":
      case "session.moved":
      case "session.deleted":
        return false
      default:
        return this.advance(event)
    }
  }

  /** `undefined` while the request holds a message that is not known here, or not known to be complete. */
  ownersOf(messages: readonly Message[]): Owners | undefined {
    // A compaction that ends brings no new id, so nothing else would show that its event is still to come.
    const last = this.entries.at(-1)
    if (last?.kind === "compaction" && !last.done) return undefined
    const owners = this.locate(messages, () => undefined)
    const newest = owners?.findLast((index) => this.entries[index]?.kind === "step")
    const step = this.entries[newest ?? -1]
    return step?.kind === "step" && step.status === "running" ? undefined : owners
  }

  /** For a window fetched after the request was built: an id that is still unknown is not a stored row's. */
  settle(messages: readonly Message[]): Owners {
    const disown = (id: string) => {
      this.list.indexes.set(id, -1)
      return -1
    }
    return this.locate(messages, disown) ?? []
  }

  private locate(messages: readonly Message[], unknown: (id: string) => number | undefined): Owners | undefined {
    const owners: number[] = []
    let owner: number | undefined = -1
    let next = 0
    for (const { id, role } of messages) {
      // Messages mostly come in the order of the entries, and comparing an id is cheaper than hashing it.
      if (id !== undefined && this.entries[next]?.id === id) owner = next
      else if (id !== undefined) owner = this.list.indexes.get(id) ?? (id.startsWith("msg_") ? unknown(id) : -1)
      else if (role !== "tool") owner = -1
      if (owner === undefined) return undefined
      if (owner >= 0) next = owner + 1
      owners.push(owner)
    }
    return owners
  }

  private deliver(id: string, created: number): boolean {
    const item = this.inbox.get(id)
    this.inbox.delete(id)
    if (item?.type === "user") this.add({ ...item.payload, type: "user", id, time: { created } })
    else if (item?.type === "synthetic") this.add({ ...item.payload, type: "synthetic", id, time: { created } })
    return this.list.indexes.has(id)
  }

  private add(row: Row): void {
    if (this.list.indexes.has(row.id)) return
    this.list.add(row)
    this.weight += weightOf(this.entries.at(-1))
  }

  private advance(event: HostEvent): boolean {
    if (!event.data || !("assistantMessageID" in event.data)) return true
    const step = this.running
    if (!step || step.id !== event.data.assistantMessageID) return false
    advanceStep(step, event)
    const index = this.list.indexes.get(step.id) ?? -1
    const started = this.entries[index]
    if (step.time.completed === undefined || !started) return true
    this.list.entries[index] = toStep(step, started.key)
    this.weight += weightOf(this.entries[index]) - weightOf(started)
    this.running = undefined
    return true
  }
}

/** A row made by an event is named after it. */
const rowID = (event: HostEvent): string => event.id.replace("evt_", "msg_")

function weightOf(entry: Entry | undefined): number {
  if (!entry) return 0
  if (entry.kind === "compaction") return CHARS_OF_AN_EMPTY_ENTRY + entry.summary.length + (entry.tailText?.length ?? 0)
  let chars = CHARS_OF_AN_EMPTY_ENTRY + entry.text.length
  if (entry.kind !== "step") return chars
  for (const call of entry.calls) chars += CHARS_OF_AN_EMPTY_ENTRY + call.output.length
  return chars + entry.reasoning.length
}
