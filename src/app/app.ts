import { type Action, Session } from "../core/index.ts"
import { Refusal } from "./errors.ts"
import type { JournalService } from "./journal/service.ts"
import type { Host, Ui } from "./ports.ts"

/** What a flow runs on. */
export interface App {
  readonly host: Host
  readonly journals: JournalService
  readonly ui: Ui
  /** The session that the user is in and stays in, when they act on another's row. */
  readonly from?: string
  /** Lets whoever runs the flow own up to it, if the flow then comes to nothing. */
  readonly onReplyStopped?: () => void
}

export async function loadSession({ host, journals }: Pick<App, "host" | "journals">, id: string): Promise<Session> {
  const info = await host.session(id)
  if (!info) throw new Refusal("That session was deleted in OpenCode. Pick another one in /tree.")
  const [tree, transcript, models, { options }] = await Promise.all([
    journals.tree(id),
    host.transcript(id),
    host.models(id),
    journals.about(id),
  ])
  return new Session({ id, info, tree, transcript, models, options, directory: host.directory })
}

export const commit = (app: App, action: Action) => app.journals.commit(action, app.ui.actor)

/** The start of a line's data for an action in this session, now. */
export const lineBase = (here: Session) => ({ sessionID: here.id, tip: here.tip, edits: [] })

export const cutNote = (what: string): string =>
  `⚠ ${what} only the time since the last compaction: OpenCode V2 shows a server command no more. The TUI sees it all.`
