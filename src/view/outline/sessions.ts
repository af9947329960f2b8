import {
  type Call,
  type CropMark,
  cropEdits,
  type Decision,
  droppableTurn,
  type Entry,
  entryKey,
  isDroppableStep,
  isLocked,
  type Key,
  type Model,
  markedKey,
  memoized,
  type Options,
  pasteKey,
  priceOf,
  Session,
  type SessionInfo,
  type SessionJournal,
  type Tree,
  type TreeSnapshot,
} from "../../core/index.ts"

/** Whether a mark on this result, part, step or turn's prompt would crop something. */
export function isMarkable(session: Session, key: Key): boolean {
  const result = session.croppable.get(key)
  return result ? !isLocked(result) : isDroppableStep(session, key) || droppableTurn(session, key) !== undefined
}

/** The mark that a row has. A paste's may hold its offsets too. */
export function markOn(marks: ReadonlySet<CropMark> | undefined, key: Key): CropMark | undefined {
  if (marks?.has(key)) return key
  return key === pasteKey(entryKey(key)) ? marks?.values().find((mark) => markedKey(mark) === key) : undefined
}

export const priceOfMarks = memoized((marks: ReadonlySet<Key>, session: Session) =>
  priceOf(session, cropEdits(session, session.croppable, [...marks])),
)

const NOT_LOADED: readonly Entry[] = []

/** By its journal, which is its own and changes with the tree. So a session that did not change keeps its figures. */
const sessionOf = memoized(
  (_: SessionJournal, ...[id, info, tree, transcript, models, options, directory]: Parts) =>
    new Session({ id, info, tree, transcript, models, options, directory }),
)

type Parts = [string, SessionInfo | undefined, Tree, readonly Entry[], readonly Model[], Options, string]

/** The current session, or another of the tree. One whose transcript is not loaded yet has no messages. */
export function sessionIn(snapshot: TreeSnapshot, id = snapshot.current): Session {
  const { tree, infos, models, options, directory } = snapshot
  const transcript = snapshot.transcripts.get(id) ?? NOT_LOADED
  return sessionOf(tree.journalOf(id), id, infos.get(id), tree, transcript, models, options, directory)
}

export const treeSpend = memoized((snapshot: TreeSnapshot): number =>
  snapshot.tree.sessions.reduce((sum, session) => sum + sessionIn(snapshot, session).spend, 0),
)

/** Confirmed ones first, and the newest first among each. */
export const decisionsIn = (session: Session): Decision[] =>
  session.decisions.reverse().sort((a, b) => Number(b.confirmed) - Number(a.confirmed))

/** Of the subagent that a call ran, once its messages are loaded. */
export const subagentSpend = (snapshot: TreeSnapshot, call: Call | undefined): number | undefined =>
  call?.child && snapshot.transcripts.has(call.child) ? sessionIn(snapshot, call.child).spend : undefined
