import { sinceCompaction } from "../core/analysis/gauge.ts"
import { Session } from "../core/session.ts"
import { type Entry, windowOf } from "../core/transcript/entry.ts"
import type { SessionInfo } from "../core/transcript/session-info.ts"
import { hasUsage } from "../core/transcript/tokens.ts"
import type { Sources } from "./shell.ts"

export type Loaded = { readonly session: Session; readonly parent: SessionInfo | undefined }

/** Reads just enough of one session for the widgets. */
export class WidgetLoader {
  /** The whole transcript, kept only while the newest messages are not enough to size the context. */
  private whole: readonly Entry[] | undefined

  constructor(
    private readonly sources: Sources,
    readonly session: string,
  ) {}

  async read(): Promise<Loaded> {
    const { host, journals } = this.sources
    const { session: current } = this
    const [tree, info, recent, models, { options }] = await Promise.all([
      journals.tree(current),
      host.session(current),
      host.recent(current),
      host.models(current),
      journals.about(current),
    ])
    const lacksReport = recent.length > 0 && !sinceCompaction(windowOf(recent)).some(hasUsage)
    const needsAll = lacksReport || tree.journalOf(current).edits.length > 0 || info?.revertedFrom !== undefined
    this.whole = needsAll ? (continued(this.whole, recent) ?? (await host.transcript(current))) : undefined
    const transcript = this.whole ?? recent
    const session = new Session({ id: current, info, tree, transcript, models, options, directory: host.directory })
    return { session, parent: session.branch && (await host.session(session.branch.parent)) }
  }
}

/** Joins at the second of the newest messages, as the first may have been cut from its other half. */
function continued(whole: readonly Entry[] | undefined, recent: readonly Entry[]): readonly Entry[] | undefined {
  const joint = whole?.findLastIndex((entry) => entry.id === recent[1]?.id) ?? -1
  return whole && joint >= 0 ? [...whole.slice(0, joint), ...recent.slice(1)] : undefined
}
