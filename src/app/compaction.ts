// Our part in OpenCode's compaction, which must lose no more than it would without us.
import { callsOf } from "../core/call.ts"
import { hiddenKeys, toKeep } from "../core/compaction.ts"
import { Context } from "../core/context.ts"
import { isByRule, startOf } from "../core/edit.ts"
import { compactionOf, type Entry, tipOf, windowOf } from "../core/entry.ts"
import type { Ledger, SessionEdit } from "../core/ledger.ts"
import { findModel, type ModelRef } from "../core/model.ts"
import { countTags, firstTag, withTags } from "../core/tags.ts"
import { resultTokens, totalTokens } from "../core/tokens.ts"
import { budgetFor } from "../core/usage.ts"
import type { ModelRequest } from "./ports.ts"
import type { Engine } from "./pruning/engine.ts"

/** Writes down how ids go on and what has to be put back, and archives what the host is about to forget. */
export async function beforeCompaction(
  { host, keeper, history, options, assists }: Engine,
  session: string,
  stored: readonly Entry[],
  modelRef: ModelRef,
): Promise<void> {
  const entries = stored.filter((entry) => entry.kind !== "compaction" || entry.done)
  const ledger = (await keeper.tree(session)).ledger(session)
  const assisted = await assists(session)
  if (!assisted && ledger.edits.length === 0) return
  const at = { sessionID: session, tip: tipOf(entries), edits: [] }
  const last = ledger.lines.at(-1)
  const from = compactionOf(entries)?.key ?? null
  if (last?.type === "compaction.prepared" && last.data.tip === at.tip && last.data.from === from) return

  const first = firstTag(entries, ledger.lines)
  const past = await history.past(session, entries, ledger)
  const context = new Context(withTags(entries, first), ledger.edits, { past })
  // Afterwards a message that OpenCode's own undo removed would pass for a compacted one, and its pin would revive it.
  const targets = ledger.edits
    .filter((held) => held.active && held.edit.kind === "pin" && held.edit.text && !context.places.reaches(held))
    .map(({ id }) => id)
  if (targets.length > 0) await keeper.commit({ type: "edit.restored", data: { ...at, targets } }, "server")

  const budget = budgetFor(options.maxContextLimit, findModel(await host.models(), modelRef))
  const keep = toKeep(context, assisted ? budget.tokens : undefined)
  const archived = await history.save(session, context, [...hiddenKeys(context), ...keep.kept]).catch((error) => {
    keeper.fault(session, error, "Some of what was hidden or pinned will not outlive this compaction")
    return hiddenKeys(context)
  })
  const sizes = { fixed: context.fixed, ceiling: budget.ceiling }
  const data = { ...at, ...keep, ...sizes, from, next: first + countTags(entries), archived }
  await keeper.commit({ type: "compaction.prepared", data }, "server")
}

/** Four characters to a token is an average, and a summariser's request that overflows is lost. */
const ESTIMATE_MARGIN = 1.3
/** Of the window, for the host's instructions and the summary. */
const SUMMARY_SHARE = 0.15

/** The host may pass only the older part, but an edit can be judged only against the whole window. */
export async function forSummariser(engine: Engine, request: ModelRequest, ledger: Ledger): Promise<readonly Entry[]> {
  const { host, keeper, history, options } = engine
  const { session, entries, model, offered } = request
  const stored = windowOf(await host.transcript(session))
  await beforeCompaction(engine, session, stored, model).catch((error) => keeper.fault(session, error))

  const passed = new Map(entries.map((entry) => [entry.key, entry]))
  const storedKeys = new Set(stored.map((entry) => entry.key))
  let window = [
    ...stored.map((entry) => passed.get(entry.key) ?? entry),
    ...entries.filter(({ key }) => !storedKeys.has(key)),
  ]
  // A host that sends the messages as they are still hits the cache if they have their ids.
  if ((offered.prune || offered.recall) && (await engine.assists(session))) {
    window = withTags(window, firstTag(window, ledger.lines))
  }
  const past = await history.past(session, window, ledger).catch(() => undefined)
  const trimmed = new Context(window, ledger.edits, { model, past })
  const limit = budgetFor(options.maxContextLimit, findModel(await host.models(), model)).window * (1 - SUMMARY_SHARE)
  const edits = untrimmed(trimmed, limit, request.resultLimit)
  const incomplete = edits.length < ledger.edits.length
  const { sent } = incomplete ? new Context(window, edits, { model, past, incomplete }) : trimmed

  const end = window.findLastIndex((entry) => passed.has(entry.key))
  const later = new Set(window.slice(end + 1).map((entry) => entry.key))
  const cut = sent.findIndex((entry) => later.has(entry.key))
  return (cut < 0 ? sent : sent.slice(0, cut)).filter((entry) => entry.kind === "note" || passed.has(entry.key))
}

/** The edits without those of the rules, newest first, as far as what they hid fits in `limit`. */
function untrimmed(context: Context, limit: number, resultChars = Number.POSITIVE_INFINITY): SessionEdit[] {
  const { window, places, layout, edits, sent } = context
  const mostPerResult = resultChars / 4
  const asRead = (entries: readonly Entry[]) =>
    callsOf(entries).reduce((sum, call) => sum - Math.max(0, resultTokens(call) - mostPerResult), totalTokens(entries))
  let room = limit - (Number.isFinite(resultChars) ? asRead(sent) * ESTIMATE_MARGIN : context.size.tokens)

  const absorbed = new Set<SessionEdit>(layout.ranges.flatMap((range) => (range.absorbed ? range.held : [])))
  const costOf = (held: SessionEdit) => {
    const { edit } = held
    if (edit.kind === "stub")
      return layout.isHidden(places.indexOf(edit.key) ?? -1) ? 0 : Math.min(edit.freed, mostPerResult)
    const span = edit.kind === "range" && !absorbed.has(held) ? places.spanOf(edit) : undefined
    return span ? asRead(window.slice(span.first, span.last + 1)) : 0
  }
  const startIndex = ({ edit }: SessionEdit) => places.indexOf(startOf(edit)) ?? -1
  const byRule = edits.filter((held) => held.active && isByRule(held.edit) && places.reaches(held))
  const lifted = new Set<SessionEdit>()
  for (const held of byRule.sort((a, b) => startIndex(b) - startIndex(a))) {
    const cost = costOf(held) * ESTIMATE_MARGIN
    if (cost > room) continue
    room -= cost
    lifted.add(held)
  }
  return edits.filter((held) => !lifted.has(held))
}
