import {
  cropEdits,
  croppableResults,
  type Decision,
  decisionsOf,
  droppableTurn,
  type Entry,
  isLocked,
  type Key,
  type Model,
  memoized,
  type Options,
  priceOf,
  Session,
  type SessionInfo,
  type SessionJournal,
  type Source,
  type Tree,
  type TreeSnapshot,
} from "../../core/index.ts"
import { type Gauge, gaugeOf } from "./gauge.ts"

const resultsIn = memoized((session: Session) => croppableResults(session, session.options.crop, session.directory))

export const croppableIn = (snapshot: TreeSnapshot) => resultsIn(sessionIn(snapshot))

/** Whether a mark on this result, or on this turn's user message, would crop something. */
export function isMarkable(snapshot: TreeSnapshot, key: Key): boolean {
  const result = croppableIn(snapshot).get(key)
  return result ? !isLocked(result) : droppableTurn(sessionIn(snapshot), key) !== undefined
}

export const priceOfMarks = memoized((marks: ReadonlySet<Key>, snapshot: TreeSnapshot) => {
  const session = sessionIn(snapshot)
  return priceOf(session, cropEdits(session, croppableIn(snapshot), [...marks]))
})

export const transcriptOf = (snapshot: TreeSnapshot, id = snapshot.current): readonly Entry[] =>
  snapshot.transcripts.get(id) ?? NOT_LOADED

const NOT_LOADED: readonly Entry[] = []

/** By its journal, which is its own and changes with the tree. So a session that did not change keeps its figures. */
const sessionOf = memoized(
  (_: SessionJournal, ...[id, info, tree, transcript, models, options, directory]: Parts) =>
    new Session({ id, info, tree, transcript, models, options, directory }),
)

type Parts = [string, SessionInfo | undefined, Tree, readonly Entry[], readonly Model[], Options, string]

export function sessionIn(snapshot: TreeSnapshot, id = snapshot.current): Session {
  const { tree, sessions, models, options, directory } = snapshot
  return sessionOf(
    tree.journalOf(id),
    id,
    sessions.get(id),
    tree,
    transcriptOf(snapshot, id),
    models,
    options,
    directory,
  )
}

export const gaugeIn = (snapshot: TreeSnapshot): Gauge => gaugeOf(sessionIn(snapshot))

export const treeSpend = memoized((snapshot: TreeSnapshot): number =>
  [snapshot.tree.id, ...snapshot.tree.branches.keys()].reduce(
    (sum, session) => sum + sessionIn(snapshot, session).spend,
    0,
  ),
)

export interface ListedSource {
  readonly source: Source
  /** The source that this one is a part of. */
  readonly group?: Source
}

export const sourcesListed = (snapshot: TreeSnapshot, opened: ReadonlySet<string>): ListedSource[] =>
  sessionIn(snapshot)
    .consumers(snapshot.prompt)
    .flatMap((group) => [
      { source: group },
      ...(opened.has(group.name) ? (group.parts ?? []).map((source) => ({ source, group })) : []),
    ])

/** Confirmed ones first, and the newest first among each. */
export const decisionsIn = (snapshot: TreeSnapshot): Decision[] =>
  decisionsOf(sessionIn(snapshot).edits)
    .reverse()
    .sort((a, b) => Number(b.confirmed) - Number(a.confirmed))
