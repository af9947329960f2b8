import {
  carryOver,
  cropsByContent,
  type Edit,
  type Entry,
  firstTag,
  isByRule,
  listSome,
  Projection,
  project,
  type Reading,
  requestFault,
  Session,
  type SessionEdit,
  type Tree,
  WindowIndex,
  withoutCopies,
  withoutRecall,
  withTags,
} from "../core/index.ts"
import type { ServerDeps } from "./app.ts"
import { forSummariser } from "./compaction.ts"
import type { ModelRequest } from "./ports.ts"
import { RULES } from "./rules.ts"

/** What is known of a request so far, for the fallback to use if a later stage fails. */
interface Progress {
  window: readonly Entry[]
  edits: readonly SessionEdit[]
  model: Reading["model"]
  past?: Reading["past"]
}

/** Turns what the host would send into what the model reads. It never fails a turn. */
export async function prepareRequest(deps: ServerDeps, request: ModelRequest): Promise<readonly Entry[]> {
  const started = performance.now()
  const { session, purpose, entries } = request
  const progress: Progress = { window: entries, edits: [], model: request.model }
  try {
    const tree = await deps.journals.treeOrLastKnown(session)
    progress.edits = tree.journalOf(session).edits
    const sent = await (purpose === "compaction"
      ? forSummariser(deps, request)
      : forModel(deps, request, tree, progress))
    const ms = Number((performance.now() - started).toFixed(2))
    deps.log({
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
    deps.journals.fault(session, error, "Some edits could not be applied to a request")
    return fallback(request, progress)
  }
}

async function forModel(
  deps: ServerDeps,
  request: ModelRequest,
  tree: Tree,
  progress: Progress,
): Promise<readonly Entry[]> {
  const { host, journals, history, options } = deps
  const { session: id, entries, model, offered, purpose } = request
  const assisted = await deps.assists(id)
  const hasIds = assisted && (offered.prune || offered.recall)
  // The archive goes by ids, also where the model is shown none.
  const tagged = assisted ? withTags(entries, firstTag(entries, tree.journalOf(id).lines)) : entries
  const transcript = hasIds ? tagged : entries
  progress.window = transcript

  const answering = purpose === "turn"
  const orFault =
    <Value>(effect: string, value: Value) =>
    (error: unknown) => {
      journals.fault(id, error, effect)
      return value
    }
  const past = await history
    .past(id, entries, tree.journalOf(id))
    .catch(orFault("What was kept from before the compaction cannot be read", undefined))
  const skipRules = orFault("Automatic pruning was skipped", undefined)
  const needsModels = assisted || past || progress.edits.length > 0
  const models = needsModels ? await Promise.try(() => host.models()).catch(skipRules) : undefined
  const sessionWith = (tree: Tree) => {
    const all = tree.journalOf(id).edits
    const forAgent = offered.recall ? all : withoutRecall(new WindowIndex(transcript), all)
    const edits = purpose === "tail" ? all.filter(({ edit }) => !isByRule(edit)) : forAgent
    const source = { id, tree, transcript, models: models ?? [], options, directory: host.directory }
    return new Session(source, { edits, reading: { model, answering, past } })
  }
  let session = sessionWith(tree)
  progress.model = session.reading.model
  progress.past = session.reading.past
  if (!answering) return session.sent

  deps.offered.set(id, offered)
  if (!host.traits.recordsForks) journals.stamp(id).catch(() => undefined)
  const tell = (text: string) => journals.tellOnce(id, text)
  try {
    for (const rule of assisted && models ? RULES : []) {
      const action = rule(session, offered, tell)
      if (!action) continue
      session = sessionWith(await history.hide(action, hasIds ? session : new Projection(tagged, session.edits)))
      deps.log({ event: action.type, session: id, edits: action.data.edits.length })
    }
  } catch (error) {
    skipRules(error)
  }
  const { leftOut } = carryOver(session.windowIndex, session.edits, session.reading.past)
  if (leftOut.length > 0)
    tell(`After the compaction there was no room to repeat ${listSome(leftOut, 5)}. The model is told of that.`)
  const fault = requestFault(transcript, session.sent)
  if (fault) throw new Error(fault)
  return session.sent
}

export async function cropByContent(
  { journals }: ServerDeps,
  session: string,
  entries: readonly Entry[],
): Promise<Entry[]> {
  const { edits } = (await journals.treeOrLastKnown(session)).journalOf(session)
  return project(entries, cropsByContent(entries, edits))
}

const isStub = (edit: Edit) => edit.kind === "stub" || edit.kind === "part"
const isStubOrRecord = (edit: Edit) => isStub(edit) || (edit.kind === "note" && edit.cause === "record")
const isByUser = (edit: Edit) => edit.kind === "pin" || edit.cause === "crop"
const isWanted = (edit: Edit) => isStubOrRecord(edit) || isByUser(edit)

/** Text may be cropped for a reason, and a record is a decision, so both are kept if at all possible. */
function fallback({ purpose }: ModelRequest, { window, edits, model, past }: Progress): readonly Entry[] {
  // A copy whose line is left out here must not pass for a record whose journal was lost.
  const journalled = new Set(edits.map(({ line }) => line.id))
  const entries = window.map((entry) =>
    entry.kind === "copy" && journalled.has(entry.action ?? "") ? { ...entry, action: undefined } : entry,
  )
  for (const keeps of [isWanted, isStubOrRecord, isStub, () => false]) {
    try {
      const kept = edits.filter(({ edit }) => keeps(edit))
      const incomplete = kept.length < edits.length
      const sent = project(entries, kept, {
        model,
        answering: purpose === "turn",
        incomplete,
        past: keeps === isWanted ? past : undefined,
      })
      if (purpose !== "turn" || !requestFault(entries, sent)) return sent
    } catch {
      // The fault is in one of these edits.
    }
  }
  return withoutCopies(entries)
}
