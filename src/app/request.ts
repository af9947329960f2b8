import { Context } from "../core/context.ts"
import type { Edit } from "../core/edit.ts"
import { type Entry, tipOf, windowOf } from "../core/entry.ts"
import type { SessionEdit } from "../core/ledger.ts"
import type { Action } from "../core/line.ts"
import { findModel } from "../core/model.ts"
import { Places } from "../core/places.ts"
import { project, requestFault } from "../core/projection.ts"
import { countTags, firstTag, withTags } from "../core/tags.ts"
import { messageOf } from "./errors.ts"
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
    const sent = await (purpose === "compaction" ? forCompaction : forTurn)(engine, request, progress)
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
    engine.log({ event: "fault", session, purpose })
    engine.keeper.tellOnce(
      session,
      `Some edits could not be applied to a request (${messageOf(error)}). Run /ctree doctor.`,
    )
    return fallback(request, progress)
  }
}

async function forTurn(engine: Engine, request: ModelRequest, progress: Progress): Promise<readonly Entry[]> {
  const { host, keeper } = engine
  const { session, entries, model } = request
  const ledger = (await keeper.treeOrLastKnown(session)).ledger(session)
  progress.edits = ledger.edits
  const assisted = await engine.assists(session)
  const window = assisted ? withTags(entries, firstTag(entries, ledger.lines)) : entries
  progress.window = window

  const answering = request.purpose === "turn"
  let context = new Context(window, ledger.edits, { model, answering })
  if (answering && host.generation === "v1") keeper.stamp(session).catch(() => undefined)
  if (answering && assisted) {
    try {
      const known = findModel(await host.models(), model)
      for (const rule of RULES) {
        const action = rule(engine, request, context, known)
        if (!action) continue
        const { tree } = await keeper.commit(action, "server")
        context = new Context(window, tree.ledger(session).edits, { model, answering })
        engine.log({ event: action.type, session, edits: action.data.edits.length })
      }
    } catch (error) {
      keeper.tellOnce(session, `Automatic pruning was skipped. ${messageOf(error)}`)
    }
  }
  const fault = answering ? requestFault(window, context.sent) : undefined
  if (fault) throw new Error(fault)
  return context.sent
}

/** The host may pass only the older part, but an edit can be judged only against the whole window. */
async function forCompaction(engine: Engine, request: ModelRequest, progress: Progress): Promise<readonly Entry[]> {
  const { host, keeper } = engine
  const { session, entries, model } = request
  const ledger = (await keeper.treeOrLastKnown(session)).ledger(session)
  progress.edits = ledger.edits
  const stored = windowOf(await host.transcript(session))
  const storedKeys = new Set(stored.map((entry) => entry.key))
  let window: readonly Entry[] = [...stored, ...entries.filter((entry) => !storedKeys.has(entry.key))]

  const at = { sessionID: session, tip: tipOf(window.filter((entry) => entry.kind !== "compaction")), edits: [] }
  const note = (action: Action) =>
    keeper.commit(action, "server").catch((error) => keeper.tellOnce(session, messageOf(error)))
  // Afterwards a message that OpenCode's own undo removed would pass for a compacted one, and its pin would revive it.
  const places = new Places(window)
  const lapsed = ledger.edits.filter(
    (held) => held.active && held.edit.kind === "pin" && held.edit.text && !places.reaches(held),
  )
  if (lapsed.length > 0) await note({ type: "edit.restored", data: { ...at, targets: lapsed.map(({ id }) => id) } })

  if (await engine.assists(session)) {
    const first = firstTag(window, ledger.lines)
    await note({ type: "ids.counted", data: { ...at, next: first + countTags(window) } })
    // V2 sends the messages as they are, so with their ids they still hit the cache. V1 flattens them.
    if (host.generation === "v2") window = withTags(window, first)
  }
  const passed = new Set(entries.map((entry) => entry.key))
  const end = window.findLastIndex((entry) => passed.has(entry.key))
  const later = new Set(window.slice(end + 1).map((entry) => entry.key))
  const sent = project(window, ledger.edits, { model })
  const cut = sent.findIndex((entry) => later.has(entry.key))
  return (cut < 0 ? sent : sent.slice(0, cut)).filter((entry) => entry.kind === "note" || passed.has(entry.key))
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
