import { type Entry, windowOf } from "../../core/entry.ts"
import type { Ledger } from "../../core/ledger.ts"
import { countTags, firstTag, withTags } from "../../core/tags.ts"
import type { Engine } from "./engine.ts"

/** A session's stored messages with the ids that its model was shown, compacted ones included. */
export async function taggedTranscript(
  { host, keeper }: Engine,
  session: string,
  reading: Promise<readonly Entry[]> = host.transcript(session),
): Promise<{ entries: Entry[]; ledger: Ledger }> {
  const [stored, tree] = await Promise.all([reading, keeper.tree(session)])
  const ledger = tree.ledger(session)
  const window = windowOf(stored)
  const compacted = countTags(stored) - countTags(window)
  return { entries: withTags(stored, firstTag(window, ledger.lines) - compacted), ledger }
}
