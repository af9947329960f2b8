import { carryOver } from "../core/compaction.ts"
import { Context } from "../core/context.ts"
import { cropsByContent } from "../core/crop.ts"
import { type Edit, isByRule } from "../core/edit.ts"
import type { Entry } from "../core/entry.ts"
import { listSome } from "../core/format.ts"
import type { Ledger, SessionEdit } from "../core/ledger.ts"
import { findModel } from "../core/model.ts"
import { Places } from "../core/places.ts"
import { project, requestFault } from "../core/projection.ts"
import { withoutRecall } from "../core/pruning/without-recall.ts"
import { firstTag, withTags } from "../core/tags.ts"
import { forSummariser } from "./compaction.ts"
import type { ModelRequest } from "./ports.ts"
import type { Engine } from "./pruning/engine.ts"
import { RULES } from "./pruning/rules.ts"

/** What is known of a request so far, for the fallback to use if a later stage fails. */
interface Progress {
  window: readonly Entry[]
  edits: readonly SessionEdit[]
}

/** Turns what the host would send into what the model reads. It never fails a turn. */
export async function prepareRequest(engine: Engine, request: ModelRequest): Promise<readonly Entry[]> {
  const started = performance.now()
  const { session, purpose, entries } = request
  const progress: Progress = { window: entries, edits: [] }
  try {
    const ledger = (await engine.keeper.treeOrLastKnown(session)).ledger(session)
    progress.edits = ledger.edits
    const sent = await (purpose === "compaction" ? forSummariser : forModel)(engine, request, ledger, progress)
    const ms = Number((performance.now() - started).toFixed(2))
    engine.log({
      event: "request",
      session,
      purpose,
      messages: entries.length,
      sent: sent.length,
      edits: progress.edits.length,
      ms,
    })
    return sent
  } catch (error) {
    engine.keeper.fault(session, error, "Some edits could not be applied to a request")
    return fallback(request, progress)
  }
}

async function forModel(
  engine: Engine,
  request: ModelRequest,
  ledger: Ledger,
  progress: Progress,
): Promise<readonly Entry[]> {
  const { host, keeper, history } = engine
  const { session, entries, model, offered, purpose } = request
  const assisted = await engine.assists(session)
  const hasIds = assisted && (offered.prune || offered.recall)
  // The archive and the rules go by ids, also where the model is shown none.
  const tagged = assisted ? withTags(entries, firstTag(entries, ledger.lines)) : entries
  const window = hasIds ? tagged : entries
  progress.window = window

  const answering = purpose === "turn"
  const past = await history.past(session, entries, ledger).catch((error) => {
    keeper.fault(session, error, "What was kept from before the compaction cannot be read")
    return undefined
  })
  const contextWith = ({ edits }: Ledger) => {
    const applicable = offered.recall ? edits : withoutRecall(new Places(window), edits)
    const wanted = purpose === "tail" ? edits.filter(({ edit }) => !isByRule(edit)) : applicable
    return new Context(window, wanted, { model, answering, past })
  }
  let context = contextWith(ledger)
  if (!answering) return context.sent

  engine.offered.set(session, offered)
  if (host.generation === "v1") keeper.stamp(session).catch(() => undefined)
  try {
    const known = assisted ? findModel(await host.models(), model) : undefined
    for (const rule of assisted ? RULES : []) {
      const action = rule(engine, request, context, known)
      if (!action) continue
      context = contextWith(await history.hide(action, hasIds ? context : new Context(tagged, context.edits)))
      engine.log({ event: action.type, session, edits: action.data.edits.length })
    }
  } catch (error) {
    keeper.fault(session, error, "Automatic pruning was skipped")
  }
  const { leftOut } = carryOver(context.places, context.edits, past)
  if (leftOut.length > 0) {
    const names = listSome(leftOut, 5)
    keeper.tellOnce(session, `After the compaction there was no room to repeat ${names}. The model is told of that.`)
  }
  const fault = requestFault(window, context.sent)
  if (fault) throw new Error(fault)
  return context.sent
}

export async function cropByContent({ keeper }: Engine, session: string, entries: readonly Entry[]): Promise<Entry[]> {
  const { edits } = (await keeper.treeOrLastKnown(session)).ledger(session)
  return project(entries, cropsByContent(entries, edits))
}

const isStub = (edit: Edit) => edit.kind === "stub"
const isStubOrRecord = (edit: Edit) => isStub(edit) || (edit.kind === "note" && edit.cause === "record")

/** A result may be cropped for a reason, and a record is a decision, so both are kept if at all possible. */
function fallback({ model, purpose }: ModelRequest, { window, edits }: Progress): readonly Entry[] {
  // A copy whose line is left out here must not pass for a record whose journal was lost.
  const journalled = new Set(edits.map(({ line }) => line.id))
  const entries = window.map((entry) =>
    entry.kind === "copy" && journalled.has(entry.action ?? "") ? { ...entry, action: undefined } : entry,
  )
  for (const keeps of [isStubOrRecord, isStub, () => false]) {
    try {
      const kept = edits.filter(({ edit }) => keeps(edit))
      const incomplete = kept.length < edits.length
      const sent = project(entries, kept, { model, answering: purpose === "turn", incomplete })
      if (purpose !== "turn" || !requestFault(entries, sent)) return sent
    } catch {
      // The fault is in one of these edits.
    }
  }
  return entries.filter((entry) => entry.kind !== "copy")
}
