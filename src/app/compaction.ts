// Our part in OpenCode's compaction, which must lose no more than it would without us.
import {
  callsOf,
  compactionOf,
  countTags,
  type Entry,
  firstTag,
  hiddenKeys,
  isByRule,
  type ModelRef,
  type Projection,
  project,
  resultTokens,
  type SessionEdit,
  startOf,
  toKeep,
  totalTokens,
  windowOf,
} from "../core/index.ts"
import type { ServerDeps } from "./app.ts"
import { lineBase } from "./app.ts"
import type { ModelRequest } from "./ports.ts"

/** Writes down how ids go on and what has to be put back, and archives what the host is about to forget. */
export async function beforeCompaction(deps: ServerDeps, id: string, stored: readonly Entry[], model: ModelRef) {
  const { journals, history } = deps
  const session = await history.session(
    id,
    stored.filter((entry) => entry.kind !== "compaction" || entry.done),
    model,
  )
  const { window, edits, journal, windowIndex, budget } = session
  const assisted = await deps.assists(id)
  const from = compactionOf(window)?.key ?? null
  const last = journal.lines.at(-1)
  const isPrepared = last?.type === "compaction.prepared" && last.data.tip === session.tip && last.data.from === from
  if (isPrepared || (!assisted && edits.length === 0)) return

  // Afterwards a message that OpenCode's own undo removed would pass for a compacted one, and its pin would revive it.
  const targets = edits
    .filter(
      (applied) => applied.active && applied.edit.kind === "pin" && applied.edit.text && !windowIndex.reaches(applied),
    )
    .map(({ id }) => id)
  if (targets.length > 0)
    await journals.commit({ type: "edit.restored", data: { ...lineBase(session), targets } }, "server")

  const keep = toKeep(session, assisted ? budget.tokens : undefined)
  const archived = await history.save(id, session, [...hiddenKeys(session), ...keep.kept]).catch((error) => {
    journals.fault(id, error, "Some of what was hidden or pinned will not outlive this compaction")
    return hiddenKeys(session)
  })
  const next = firstTag(window, journal.lines) + countTags(window)
  const data = { ...lineBase(session), ...keep, from, next, archived, fixed: session.fixed, ceiling: budget.ceiling }
  const { isWhole: _, ...tally } = session.savings
  await journals.commit({ type: "compaction.prepared", data: { ...data, tally } }, "server")
}

/** Four characters to a token is an average, and a summariser's request that overflows is lost. */
const ESTIMATE_MARGIN = 1.3
/** Of the window, for the host's instructions and the summary. */
const SUMMARY_SHARE = 0.15

/** The host may pass only the older part, but an edit can be judged only against the whole window. */
export async function forSummariser(deps: ServerDeps, request: ModelRequest): Promise<readonly Entry[]> {
  const { session: id, entries, model, offered } = request
  const stored = windowOf(await deps.host.transcript(id))
  await beforeCompaction(deps, id, stored, model).catch((error) => deps.journals.fault(id, error))

  const passed = new Map(entries.map((entry) => [entry.key, entry]))
  const storedKeys = new Set(stored.map((entry) => entry.key))
  const plain = [
    ...stored.map((entry) => passed.get(entry.key) ?? entry),
    ...entries.filter(({ key }) => !storedKeys.has(key)),
  ]
  const session = await deps.history.session(id, plain, model)
  // A host that sends the messages as they are still hits the cache if they have their ids.
  const window = (offered.prune || offered.recall) && (await deps.assists(id)) ? session.window : plain
  const edits = untrimmed(session, session.budget.window * (1 - SUMMARY_SHARE), request.resultLimit)
  const sent = project(window, edits, { ...session.reading, incomplete: edits.length < session.edits.length })

  const end = window.findLastIndex((entry) => passed.has(entry.key))
  const later = new Set(window.slice(end + 1).map((entry) => entry.key))
  const cut = sent.findIndex((entry) => later.has(entry.key))
  return (cut < 0 ? sent : sent.slice(0, cut)).filter((entry) => entry.kind === "note" || passed.has(entry.key))
}

/** The edits without those of the rules, newest first, as far as what they hid fits in `limit`. */
function untrimmed(projection: Projection, limit: number, resultChars = Number.POSITIVE_INFINITY): SessionEdit[] {
  const { window, windowIndex, resolved, edits, sent } = projection
  const mostPerResult = resultChars / 4
  const asRead = (entries: readonly Entry[]) =>
    callsOf(entries).reduce((sum, call) => sum - Math.max(0, resultTokens(call) - mostPerResult), totalTokens(entries))
  let room = limit - (Number.isFinite(resultChars) ? asRead(sent) * ESTIMATE_MARGIN : projection.size.tokens)

  const absorbed = new Set<SessionEdit>(resolved.ranges.flatMap((range) => (range.absorbed ? range.applied : [])))
  const costOf = (applied: SessionEdit) => {
    const { edit } = applied
    if (edit.kind === "stub") return projection.hides(edit.key) ? 0 : Math.min(edit.freed, mostPerResult)
    const span = edit.kind === "range" && !absorbed.has(applied) ? windowIndex.spanOf(edit) : undefined
    return span ? asRead(window.slice(span.first, span.last + 1)) : 0
  }
  const startIndex = ({ edit }: SessionEdit) => windowIndex.indexOf(startOf(edit)) ?? -1
  const byRule = edits.filter((applied) => applied.active && isByRule(applied.edit) && windowIndex.reaches(applied))
  const lifted = new Set<SessionEdit>()
  for (const applied of byRule.sort((a, b) => startIndex(b) - startIndex(a))) {
    const cost = costOf(applied) * ESTIMATE_MARGIN
    if (cost > room) continue
    room -= cost
    lifted.add(applied)
  }
  return edits.filter((applied) => !lifted.has(applied))
}
