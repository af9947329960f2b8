import type QuickLRU from "quick-lru"
import type { CallTest } from "../../core/pruning/guards.ts"
import type { History } from "../history.ts"
import type { LocalKeeper } from "../journal/local-keeper.ts"
import type { Options } from "../options.ts"
import type { Host, OfferedTools } from "../ports.ts"

/** What the request handler and the tools run on. */
export interface Engine {
  readonly host: Host
  readonly keeper: LocalKeeper
  readonly history: History
  readonly options: Options
  /** Which of our tools each session's last request offered. */
  readonly offered: QuickLRU<string, OfferedTools>
  readonly isProtected: CallTest
  assists(session: string): Promise<boolean>
  /** Does nothing without `debug`. A record holds ids and numbers, never conversation text. */
  log(record: Record<string, string | number | boolean>): void
}
