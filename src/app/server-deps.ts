import type QuickLRU from "quick-lru"
import type { Options } from "../core/index.ts"
import type { History } from "./history.ts"
import type { LocalJournalService } from "./journal/local-service.ts"
import type { Host, OfferedTools } from "./ports.ts"

/** What the request handler and the tools run on. */
export interface ServerDeps {
  readonly host: Host
  readonly journals: LocalJournalService
  readonly history: History
  readonly options: Options
  /** Which of our tools each session's last request offered. */
  readonly offered: QuickLRU<string, OfferedTools>
  assists(session: string): Promise<boolean>
  /** Does nothing without `debug`. A record holds ids and numbers, never conversation text. */
  log(record: Record<string, string | number | boolean>): void
}
