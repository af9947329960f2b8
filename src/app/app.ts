import type QuickLRU from "quick-lru"
import type { Options } from "../core/index.ts"
import { type Action, Session, windowOf } from "../core/index.ts"
import { Refusal } from "./errors.ts"
import type { History } from "./history.ts"
import type { LocalJournalService } from "./journal/local-service.ts"
import type { JournalService } from "./journal/service.ts"
import type { Host, OfferedTools, Ui } from "./ports.ts"

/** What a flow runs on. */
export interface App {
  readonly host: Host
  readonly journals: JournalService
  readonly ui: Ui
  /** The session that the user is in and stays in, when they act on another's row. */
  readonly from?: string
  /** On the server, whose host may have forgotten what was put back after a compaction. */
  readonly history?: Pick<History, "past">
  /** Lets whoever runs the flow own up to it, if the flow then comes to nothing. */
  readonly onReplyStopped?: () => void
}

export async function loadSession(
  { host, journals, history }: Pick<App, "host" | "journals" | "history">,
  id: string,
): Promise<Session> {
  const info = await host.session(id)
  if (!info) throw new Refusal("That session was deleted in OpenCode. Pick another one in /tree.")
  const [tree, transcript, models, { options }] = await Promise.all([
    journals.tree(id),
    host.transcript(id),
    host.models(id),
    journals.about(id),
  ])
  // Requests report an archive that cannot be read, and a command can do without it.
  const past = await history?.past(id, windowOf(transcript), tree.journalOf(id)).catch(() => undefined)
  return new Session({ id, info, tree, transcript, models, options, directory: host.directory }, { reading: { past } })
}

export const commit = (app: App, action: Action) => app.journals.commit(action, app.ui.actor)

/** The start of a line's data for an action in this session, now. */
export const lineBase = (here: Session) => ({ sessionID: here.id, tip: here.tip, edits: [] })

export const cutNote = (what: string): string =>
  `⚠ ${what} only the time since the last compaction: OpenCode V2 shows a server command no more. The TUI sees it all.`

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
