import {
  type Call,
  type ChangesOf,
  type Entry,
  entryTokens,
  type MessagePart,
  memoized,
  orderOf,
  partsOf,
  replyTokens,
  resultTokens,
  type Session,
  type SessionEdit,
  type StepEntry,
  splitCopy,
  splitTurns,
  startsTurn,
  type UserEntry,
} from "../../core/index.ts"
import type { BranchNode } from "./branch-nodes.ts"

/** One thing that the outline can list. How it is drawn follows from where it stands: see `Item`. */
export type Row = HistoryRow | EditRow | ProseRow | BranchRow

export type HistoryRow = MessageRow | CallRow | PartRow

interface RowBase {
  readonly id: string
  /** Orders it among the rows of its session. */
  readonly order: number
}

/** For a step, its own words. Its calls have rows of their own. */
export interface MessageRow extends RowBase {
  readonly kind: "message"
  readonly entry: Entry
}

export interface CallRow extends RowBase {
  readonly kind: "call"
  readonly entry: StepEntry
  readonly call: Call
}

/** A prompt's pasted text, or one of its attachments. */
export interface PartRow extends RowBase {
  readonly kind: "part"
  readonly entry: UserEntry
  readonly part: MessagePart
}

/** A record, summary, block or reminder, or a batch of automatic stubs. */
export interface EditRow extends RowBase {
  readonly kind: "edit"
  readonly applied: SessionEdit
  readonly edits: readonly SessionEdit[]
}

/** One line of the text of an opened edit. */
export interface ProseRow extends RowBase {
  readonly kind: "prose"
  readonly of: EditRow
  readonly text: string
  /** In an opened trim, a call that it hides stands in place of `text`. */
  readonly hides?: { readonly row: CallRow; readonly applied: SessionEdit }
}

export interface BranchRow extends RowBase {
  readonly kind: "branch"
  readonly node: BranchNode
}

/** A user message and what answers it. A branch that starts in the middle of a turn has one with no `head`. */
export interface Turn {
  readonly entries: readonly Entry[]
  readonly head: MessageRow | undefined
  readonly rows: readonly HistoryRow[]
}

/** A run of rows that one session's edits apply to. */
export interface RowScope {
  /** The session that a jump to these rows forks. */
  readonly owner: string
  /** Whose edits and figures they show: the current session for every row of the path. */
  readonly session: Session
  /** `path` rows are what the current session holds, whichever ancestor they came from. */
  readonly side: "path" | "other" | "subagent"
  readonly gutter: string
}

/** A row in its place in the outline. */
export interface Item<Of extends Row = Row> {
  readonly row: Of
  readonly scope: RowScope
  readonly turn: Turn | undefined
  /** Of its turn, counted from the root. */
  readonly number: number
  /** `undefined` when there is nothing under it. */
  readonly open: boolean | undefined
}

export const isHistory = (row: Row): row is HistoryRow =>
  row.kind === "message" || row.kind === "call" || row.kind === "part"

export const headsTurn = ({ row, turn }: Item): boolean => row === turn?.head

/** The turn whose rows this one stands for, if it is folded. */
export const foldedTurn = (item: Item): Turn | undefined =>
  headsTurn(item) && item.open !== true ? item.turn : undefined

/** The edit that a row is, or is a line of. */
export function editRowOf(row: Row): EditRow | undefined {
  if (row.kind === "prose") return row.of
  return row.kind === "edit" ? row : undefined
}

/** As stored, before any edit. */
export function storedTokens(row: HistoryRow): number {
  if (row.kind === "call") return resultTokens(row.call)
  if (row.kind === "part") return row.part.tokens
  if (row.entry.kind === "step") return replyTokens(row.entry)
  return partsWithRows(row.entry).reduce((rest, { tokens }) => rest - tokens, entryTokens(row.entry))
}

/** An output is all of its message, whose row stands for it. */
const partsWithRows = (entry: Entry) => (startsTurn(entry) ? partsOf(entry) : [])

/** For a call that an opened trim lists, the item that its own row would be. */
export const subjectOf = (item: Item): Item =>
  item.row.kind === "prose" && item.row.hides ? { ...item, row: item.row.hides.row } : item

export function textOf(entry: Entry): string {
  if (entry.kind === "compaction") return entry.summary
  if (entry.kind === "copy") return splitCopy(entry.text).shown
  return entry.kind === "step" ? entry.text.trim() || entry.error || entry.reasoning : entry.text
}

export function roleOf(entry: Entry): string {
  if (entry.kind === "step") return "assistant"
  if (entry.kind === "user") return entry.author === "user" ? "user" : "system"
  return entry.kind === "compaction" ? "compaction" : "command"
}

/** A step is timed up to its first call, since the host's own figure includes the tools. */
export function durationOf(row: HistoryRow): number | undefined {
  if (row.kind === "call") return between(row.call.started, row.call.ended)
  const { entry } = row
  return entry.kind === "step" ? between(entry.created, entry.calls[0]?.started ?? entry.completed) : undefined
}

const between = (start: number | undefined, end: number | undefined) =>
  start === undefined || end === undefined ? undefined : Math.max(0, end - start)

export const hasFailed = (row: HistoryRow): boolean =>
  row.kind === "call" ? row.call.status === "error" : row.entry.kind === "step" && row.entry.status === "failed"

export const turnsOf = (entries: readonly Entry[], from?: number, until?: number): Turn[] =>
  splitTurns(entries, from, until).map((turn) => withRows(turn))

const withRows = memoized((entries: readonly Entry[]): Turn => {
  const rows: HistoryRow[] = []
  for (const entry of entries) {
    // V2 gives a copy a new time on delivery, so it takes that of the message before it.
    const order = (entry.kind === "copy" && rows.at(-1)?.order) || orderOf(entry.key)
    rows.push({ kind: "message", id: entry.key, order, entry })
    for (const part of partsWithRows(entry)) rows.push({ kind: "part", id: part.key, order, entry: part.entry, part })
    if (entry.kind === "step")
      for (const call of entry.calls) rows.push({ kind: "call", id: call.key, order, entry, call })
  }
  const [top] = rows
  return { entries, head: top?.kind === "message" && top.entry.kind === "user" ? top : undefined, rows }
})

/** The branch or the turn that a row belongs to. A subagent's changes are part of the turn that ran it. */
export function workAt({ row, scope, turn }: Item): ChangesOf | undefined {
  if (row.kind === "branch") return { session: row.node.session }
  const prompt = turn?.head?.entry
  if (scope.side === "subagent" || !prompt || !startsTurn(prompt)) return undefined
  return { session: scope.owner, turn: prompt.key }
}

/** The same, for the rows that show line counts. */
export const countedAt = (item: Item): ChangesOf | undefined =>
  item.row.kind === "branch" || headsTurn(item) ? workAt(item) : undefined
