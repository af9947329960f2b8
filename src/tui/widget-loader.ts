import type { TreeSnapshot } from "../core/screen.ts"
import { type Entry, windowOf } from "../core/transcript/entry.ts"
import { withoutReverted } from "../core/transcript/session-info.ts"
import { hasUsage } from "../core/transcript/tokens.ts"
import { sinceCompaction } from "../view/outline/gauge.ts"
import type { Sources } from "./shell.ts"

/** Reads just enough of one session for the widgets. */
export class WidgetLoader {
  /** The whole transcript, kept only while the newest messages are not enough to size the context. */
  private whole: readonly Entry[] | undefined

  constructor(
    private readonly sources: Sources,
    readonly session: string,
  ) {}

  async read(): Promise<TreeSnapshot> {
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
    const parentID = tree.branches.get(current)?.parent
    const parent = parentID === undefined ? undefined : await host.session(parentID)
    return {
      tree,
      current,
      sessions: new Map([info, parent].flatMap((known) => (known ? [[known.id, known]] : []))),
      transcripts: new Map([[current, withoutReverted(this.whole ?? recent, info)]]),
      models,
      options,
      directory: info?.directory ?? host.directory,
    }
  }
}

/** Joins at the second of the newest messages, as the first may have been cut from its other half. */
function continued(whole: readonly Entry[] | undefined, recent: readonly Entry[]): readonly Entry[] | undefined {
  const joint = whole?.findLastIndex((entry) => entry.id === recent[1]?.id) ?? -1
  return whole && joint >= 0 ? [...whole.slice(0, joint), ...recent.slice(1)] : undefined
}
