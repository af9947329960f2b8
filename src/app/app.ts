import { Context } from "../core/context.ts"
import { type Entry, tipOf } from "../core/entry.ts"
import { type Key, momentOf } from "../core/key.ts"
import type { Ledger } from "../core/ledger.ts"
import type { Action } from "../core/line.ts"
import { findModel, type Model } from "../core/model.ts"
import { plainTitle, type SessionInfo, withoutReverted } from "../core/session.ts"
import type { Branch, Tree } from "../core/tree.ts"
import { Refusal } from "./errors.ts"
import type { Keeper } from "./journal/keeper.ts"
import type { Options } from "./options.ts"
import type { Host, Ui } from "./ports.ts"

/** What a flow runs on. */
export interface App {
  readonly host: Host
  readonly keeper: Keeper
  readonly ui: Ui
  /** Lets whoever runs the flow own up to it, if the flow then comes to nothing. */
  readonly onReplyStopped?: () => void
}

/** A session as a flow finds it. */
export interface Here {
  readonly session: SessionInfo
  /** The session's, which in a TUI need not be the host's. */
  readonly directory: string
  readonly tree: Tree
  /** Absent for the tree's root. */
  readonly branch: Branch | undefined
  readonly ledger: Ledger
  /** Without what OpenCode's own pending undo hides. */
  readonly entries: readonly Entry[]
  readonly tip: Key | null
  readonly context: Context
  /** The model that it is on, if the host still offers it. */
  readonly model: Model | undefined
  readonly models: readonly Model[]
  readonly options: Options
}

export async function look({ host, keeper }: Pick<App, "host" | "keeper">, id: string): Promise<Here> {
  const session = await host.session(id)
  if (!session) throw new Refusal("That session was deleted in OpenCode. Pick another one in /tree.")
  const [tree, stored, models, { options }] = await Promise.all([
    keeper.tree(id),
    host.transcript(id),
    host.models(id),
    keeper.about(id),
  ])
  const entries = withoutReverted(stored, session)
  const ledger = tree.ledger(id)
  const context = Context.of(entries, ledger.edits, ledger.lines)
  const branch = tree.branches.get(id)
  const model = findModel(models, session.model) ?? findModel(models, context.model)
  const directory = session.directory ?? host.directory
  return { session, directory, tree, branch, ledger, entries, tip: tipOf(entries), context, model, models, options }
}

export const commit = (app: App, action: Action) => app.keeper.commit(action, app.ui.canAsk ? "tui" : "cli")

/** The start of a line's data for an action in this session, now. */
export const at = (here: Here) => ({ sessionID: here.session.id, tip: here.tip, edits: [] })

export const nameOf = (here: Pick<Here, "branch" | "session">): string => here.branch?.name ?? plainTitle(here.session)

/** Whether messages after `point` are out of sight, since V2's server reads only from the last compaction on. */
export function isCutAfter({ entries: [first] }: Here, point: Key | null | undefined): boolean {
  return first?.kind === "compaction" && first.done && momentOf(first.key) > momentOf(point ?? null)
}

export const cutNote = (what: string): string =>
  `⚠ ${what} only the time since the last compaction: OpenCode V2 shows a server command no more. The TUI sees it all.`
