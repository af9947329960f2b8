import { setTimeout as sleep } from "node:timers/promises"
import type { Entry } from "../../../core/transcript/entry.ts"
import type { Located } from "../../shared/weave.ts"
import { type HostEvent, type Message, type Row, sessionOf } from "../types.ts"
import { TranscriptMirror } from "./transcript-mirror.ts"

const MAX_SESSIONS = 32
const MAX_WEIGHT = 32_000_000
/** Events reach a plugin a moment after the hook that follows them. */
const EVENT_PATIENCE_MS = 20

/** The windows of the sessions in use, since V2's server can only fetch a window whole. */
export class MirrorCache {
  /** The most recently used is last. */
  private readonly mirrors = new Map<string, TranscriptMirror>()
  private readonly waiting = new Set<(session: string) => void>()

  constructor(private readonly fetch: (session: string) => Promise<readonly Row[]>) {}

  apply(event: HostEvent): void {
    const session = sessionOf(event)
    if (session === undefined) return
    const window = this.mirrors.get(session)
    // Taken out first, so that a throw leaves no half-changed window behind.
    this.mirrors.delete(session)
    if (window?.apply(event)) this.mirrors.set(session, window)
    for (const wake of this.waiting) wake(session)
  }

  /** What is known without a fetch. It may lag behind the host. */
  peek(session: string): readonly Entry[] | undefined {
    return this.mirrors.get(session)?.entries
  }

  /**
   * The stored window. `changedAt` is the session's last change by the host's own record, and every event up to now
   * must have been applied.
   */
  async read(session: string, changedAt: number): Promise<readonly Entry[]> {
    const known = this.mirrors.get(session)?.snapshot(changedAt)
    if (known) return known
    this.mirrors.delete(session)
    // An event that comes during the fetch may or may not be in it.
    let isDisturbed = false
    const disturb = (changed: string) => {
      isDisturbed ||= changed === session
    }
    this.waiting.add(disturb)
    const window = await this.load(session).finally(() => this.waiting.delete(disturb))
    if (!isDisturbed && !this.mirrors.has(session)) this.keep(session, window)
    return [...window.entries]
  }

  /** Finds the entries of a request that the host is about to send. */
  async locate(session: string, messages: readonly Message[]): Promise<Located> {
    const located = this.fromMemory(session, messages) ?? (await this.fromLateEvents(session, messages))
    if (located) {
      this.evict(session)
      return located
    }
    const window = await this.load(session)
    this.keep(session, window)
    return { entries: window.entries, owners: window.settle(messages) }
  }

  private async load(session: string): Promise<TranscriptMirror> {
    const began = Date.now()
    return new TranscriptMirror(await this.fetch(session).catch(() => this.fetch(session)), began)
  }

  private keep(session: string, window: TranscriptMirror): void {
    this.mirrors.delete(session)
    this.mirrors.set(session, window)
    this.evict(session)
  }

  private fromMemory(session: string, messages: readonly Message[]): Located | undefined {
    const window = this.mirrors.get(session)
    const owners = window?.ownersOf(messages)
    return window && owners && { entries: window.entries, owners }
  }

  private async fromLateEvents(session: string, messages: readonly Message[]): Promise<Located | undefined> {
    // The newest messages are the late ones, and checking only those keeps each event cheap.
    const newest = messages.slice(-64)
    const { promise: arrived, resolve } = Promise.withResolvers<void>()
    const check = () => {
      const window = this.mirrors.get(session)
      if (!window || window.ownersOf(newest)) resolve()
    }
    this.waiting.add(check)
    check()
    await Promise.race([arrived, sleep(EVENT_PATIENCE_MS)])
    this.waiting.delete(check)
    return this.fromMemory(session, messages)
  }

  private evict(inUse: string): void {
    let weight = 0
    for (const [session, window] of this.mirrors) if (session !== inUse) weight += window.weight
    for (const [session, window] of this.mirrors) {
      if (weight <= MAX_WEIGHT && this.mirrors.size <= MAX_SESSIONS) return
      if (session === inUse) continue
      this.mirrors.delete(session)
      weight -= window.weight
    }
  }
}
