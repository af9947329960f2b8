import { setTimeout as sleep } from "node:timers/promises"
import QuickLRU from "quick-lru"

/** An answer that the host refused reports no end. */
const LONGEST_HOLD_MS = 5_000
/** About how long a prompt that has passed takes to make its session busy. */
const PROMPT_START_MS = 200

/**
 * Keeps a command's answer apart from everything else in its session. The answer's turn is aborted, so a prompt that
 * joined it would get no reply, and an answer that joined a prompt's turn would cost a request.
 */
export class AnswerGate {
  private readonly holds = new Map<string, PromiseWithResolvers<void>>()
  /** When each session's last prompt passed, until its turn ends. */
  private readonly lastPrompts = new QuickLRU<string, number>({ maxSize: 1000 })

  /** For a prompt. */
  async pass(session: string): Promise<void> {
    while (this.holds.has(session)) await this.holds.get(session)?.promise
    this.lastPrompts.set(session, Date.now())
  }

  /** For an answer. Once it resolves, the session shows as busy if a prompt got in first. */
  async hold(session: string): Promise<void> {
    while (this.holds.has(session)) await this.holds.get(session)?.promise
    const hold = Promise.withResolvers<void>()
    this.holds.set(session, hold)
    setTimeout(() => this.holds.get(session) === hold && this.release(session), LONGEST_HOLD_MS).unref()
    const starting = (this.lastPrompts.get(session) ?? 0) + PROMPT_START_MS - Date.now()
    if (starting > 0) await sleep(starting)
  }

  release(session: string): void {
    this.holds.get(session)?.resolve()
    this.holds.delete(session)
  }

  turnEnded(session: string): void {
    this.lastPrompts.delete(session)
  }
}
