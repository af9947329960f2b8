import {
  bodyOf,
  type Entry,
  entriesAfter,
  isByRule,
  type Key,
  memoized,
  paragraphs,
  startsTurn,
  type TreeSnapshot,
} from "../../core/index.ts"
import { wrap } from "../terminal/cells.ts"
import { type BranchNode, branchNodesOf, closedNodesOf, countThrough } from "./branch-nodes.ts"
import { type Filter, passes } from "./filter.ts"
import { branchRow, editsAlong, editsBeyond, type Insert, inOrder, isBlock } from "./inserts.ts"
import {
  type BranchRow,
  type EditRow,
  type HistoryRow,
  type Item,
  type Row,
  type RowScope,
  type Turn,
  turnsOf,
} from "./row.ts"
import { matcher } from "./search.ts"
import { sessionIn } from "./sessions.ts"
import { trimRows } from "./trim-rows.ts"
import { blockAround, blockOver } from "./visibility.ts"

/** What the user has chosen to see. */
export interface Shape {
  readonly filter: Filter
  readonly query: string
  /** `auto` folds every turn but the current one. `searching` also opens branches and blocks, as a search does. */
  readonly folding: "auto" | "open" | "folded" | "searching"
  /** By row: opened or closed by hand. */
  readonly folds: ReadonlyMap<string, boolean>
  /** Lists closed and archived branches too. */
  readonly showsClosed: boolean
  /** Marks go on steps, so no turn of the path is folded. */
  readonly marking: boolean
}

/** Looking for something, which no fold may hide. */
export const isSearching = ({ query, filter, folding }: Shape): boolean =>
  query.trim() !== "" || filter === "labeled" || folding === "searching"

export const foldsClosed = (shape: Shape): boolean => !shape.showsClosed && !isSearching(shape)

export interface Outline {
  readonly items: readonly Item[]
  /** The index of the current session's last row. */
  readonly tip: number
  /** The sessions whose rows are on show, each with the message after which they are needed. */
  readonly wanted: ReadonlyMap<string, Key | null>
}

/** `width` is the room for the text of an opened record or block. */
export const outlineOf = memoized(
  (snapshot: TreeSnapshot, shape: Shape, width: number): Outline => new Outliner(snapshot, shape, width).outline(),
)

const DEEPEST_GUTTER = 12

class Outliner {
  private readonly items: Item[] = []
  private readonly wanted = new Map<string, Key | null>()
  private tip = 0
  /** From the root down to the current session. */
  private readonly path: BranchNode[] = []
  private readonly pathEdits: ReturnType<typeof editsAlong>
  private readonly matches: ((row: Row) => boolean) | undefined
  private readonly searching: boolean
  private readonly foldedAway: ReadonlySet<BranchNode> | undefined
  /** Under `labeled`, a branch's name counts as a label on the message that it was forked at. */
  private readonly namedAnchors: ReadonlySet<Key | null>
  private readonly lastPrompt: Entry | undefined
  /** The subagents that are being listed. One that is resumed appears under several calls, maybe under its own. */
  private readonly nesting = new Set<string>()

  constructor(
    private readonly snapshot: TreeSnapshot,
    private readonly shape: Shape,
    private readonly width: number,
  ) {
    this.matches = shape.query.trim() ? matcher(snapshot, shape.query) : undefined
    this.searching = isSearching(shape)
    this.foldedAway = foldsClosed(shape) ? closedNodesOf(snapshot) : undefined
    const branches = shape.filter === "labeled" ? [...snapshot.tree.branches.values()] : []
    this.namedAnchors = new Set(branches.flatMap(({ name, anchor }) => (name === undefined ? [] : [anchor])))
    this.lastPrompt = sessionIn(snapshot).transcript.findLast(startsTurn)
    for (let node = branchNodesOf(snapshot).get(snapshot.current); node; node = node.parent) this.path.unshift(node)
    this.pathEdits = editsAlong(snapshot, this.path)
  }

  outline(): Outline {
    const [root] = this.path
    if (root) {
      if (root.children.length > 0 && !this.searching)
        this.push(branchRow(root), this.scope(root.session, "", "path"), 0)
      this.node(root, "", 0)
    }
    return { items: this.items, tip: this.tip, wanted: this.wanted }
  }

  private scope(owner: string, gutter: string, side: RowScope["side"]): RowScope {
    return { owner, gutter, side, session: sessionIn(this.snapshot, side === "path" ? undefined : owner) }
  }

  /** An ancestor is drawn from the current session's copy as far as the path follows it, and from its own after that. */
  private node(node: BranchNode, gutter: string, turnsBefore: number): void {
    const { snapshot } = this
    const depth = this.path.indexOf(node)
    const next = depth < 0 ? undefined : this.path[depth + 1]
    const branches = inOrder(node.children.filter((child) => !this.foldedAway?.has(child)).map(branchRow))
    let number = turnsBefore

    if (depth >= 0) {
      const entries = sessionIn(snapshot).transcript
      const until = next ? countThrough(entries, next.from) : entries.length
      const turns = turnsOf(entries, countThrough(entries, node.from), until)
      const passed = branches.splice(0, next ? branches.findIndex(({ id }) => id === next.session) : branches.length)
      const inserts = [...inOrder([...(this.pathEdits.get(node) ?? []), ...passed]), ...branches.splice(0, 1)]
      number = this.run(turns, inserts, this.scope(node.session, gutter, "path"), number)
    }
    if (node.session === snapshot.current) {
      this.tip = this.lastOnPath()
      return
    }
    const leavesAt = (next ?? node).from
    if (!node.deleted) this.wanted.set(node.session, leavesAt)
    const turns = turnsOf(entriesAfter(sessionIn(snapshot, node.session).transcript, leavesAt))
    const inserts = inOrder([...editsBeyond(snapshot, node, next), ...branches])
    this.run(turns, inserts, this.scope(node.session, gutter, "other"), number)
  }

  private lastOnPath(): number {
    const isOwn = ({ row, scope }: Item) =>
      row.kind === "branch" ? row.node.session === this.snapshot.current : scope.side === "path" && row.kind !== "prose"
    return Math.max(0, this.items.findLastIndex(isOwn))
  }

  /** Lists turns with the inserts between their rows, and returns the number of the last. */
  private run(turns: readonly Turn[], inserts: Insert[], scope: RowScope, before: number): number {
    let number = before
    let place = 0
    const flush = (order: number) => {
      for (let row = inserts[place]; row && row.order < order; row = inserts[++place]) {
        const following = inserts[place + 1]
        if (row.kind === "edit") this.edit(row, scope, number)
        else this.branch(row, scope, number, following?.kind === "branch" && following.order === row.order)
      }
    }
    for (const turn of turns) {
      flush(turn.rows[0]?.order ?? 0)
      if (turn.entries[0] && startsTurn(turn.entries[0])) number++
      if (!this.head(turn, scope, number)) continue
      for (const row of turn.rows) {
        if (row === turn.head) continue
        flush(row.order)
        if (this.shows(row, scope)) this.history(row, scope, turn, number)
      }
    }
    flush(Number.POSITIVE_INFINITY)
    return number
  }

  /** Lists a turn's first row, if it shows, and says whether the rest is to be listed. With no head, nothing folds. */
  private head(turn: Turn, scope: RowScope, number: number): boolean {
    const { head } = turn
    const { folding, folds, marking } = this.shape
    if (!head || !this.isAsked(head)) return true
    const isCurrent = head.entry === this.lastPrompt || scope.side === "subagent"
    const isForced = this.searching || (marking && scope.side === "path")
    const hasRows = this.searching || turn.rows.some((row) => row !== head && this.shows(row, scope))
    if (!hasRows && this.isInClosedBlock(head.id, scope)) return false
    const open = isForced || (folds.get(head.id) ?? (folding === "open" || (folding === "auto" && isCurrent)))
    this.items.push({ row: head, scope, turn, number, open: hasRows ? open : undefined })
    return hasRows && open
  }

  private history(row: HistoryRow, scope: RowScope, turn: Turn, number: number): void {
    const child = row.kind === "call" ? row.call.child : undefined
    const open = child === undefined ? undefined : (this.shape.folds.get(row.id) ?? false)
    this.items.push({ row, scope, turn, number, open })
    if (!open || child === undefined || this.nesting.has(child)) return
    this.wanted.set(child, null)
    const nested = this.scope(child, deeper(scope.gutter, "  ┆ "), "subagent")
    this.nesting.add(child)
    this.run(turnsOf(sessionIn(this.snapshot, child).transcript), [], nested, 0)
    this.nesting.delete(child)
  }

  private edit(row: EditRow, scope: RowScope, number: number): void {
    const { edit } = row.applied
    const outer = isBlock(edit) ? blockAround(scope.session, row.applied) : undefined
    const isTakenIn = outer !== undefined && !this.searching && !this.shape.folds.get(outer)
    if (isTakenIn || !this.isAsked(row)) return
    const open = this.shape.folds.get(row.id) ?? false
    this.push(row, scope, number, open)
    if (!open) return
    if (isByRule(edit)) {
      for (const line of trimRows(row, scope.session, this.width - scope.gutter.length)) this.push(line, scope, number)
      return
    }
    const body = paragraphs(edit.kind === "note" && edit.byline, bodyOf(edit).trimStart())
    wrap(body, this.width - scope.gutter.length).forEach((text, place) => {
      this.push({ kind: "prose", id: `${row.id}:${place}`, order: row.order, of: row, text }, scope, number)
    })
  }

  private branch(row: BranchRow, parent: RowScope, number: number, hasNext: boolean): void {
    const { node } = row
    const isOnPath = this.path.includes(node)
    const open = node.deleted ? undefined : this.searching || (this.shape.folds.get(row.id) ?? isOnPath)
    const gutter = `${parent.gutter}${hasNext || open ? "├" : "╰"}─`
    this.push(row, { ...parent, gutter, side: isOnPath ? "path" : "other" }, number, open)
    const count = this.items.length
    if (isOnPath) this.tip = count - 1
    if (open) this.node(node, deeper(parent.gutter, "│ "), number)
    const isFound = this.matches?.(row) ?? (this.shape.filter === "labeled" && node.branch?.name !== undefined)
    if (this.searching && this.items.length === count && !isFound) this.items.pop()
  }

  private push(row: Row, scope: RowScope, number: number, open?: boolean): void {
    this.items.push({ row, scope, turn: undefined, number, open })
  }

  private isAsked(row: HistoryRow | EditRow): boolean {
    const isListed = passes(this.shape.filter, row, this.snapshot.tree.labels) || this.namedAnchors.has(row.id)
    return isListed && (this.matches?.(row) ?? true)
  }

  private shows(row: HistoryRow, scope: RowScope): boolean {
    return this.isAsked(row) && !this.isInClosedBlock(row.id, scope)
  }

  /** Only where the block's own row is listed to stand for it. */
  private isInClosedBlock(key: Key, { session, side }: RowScope): boolean {
    const { filter, folds } = this.shape
    if (side !== "path" || this.searching || filter === "tools-only" || filter === "user-only") return false
    const block = blockOver(session, key)
    return block !== undefined && !folds.get(block)
  }
}

const deeper = (gutter: string, step: string): string =>
  gutter.length < DEEPEST_GUTTER ? gutter + step : `…${(gutter + step).slice(1 - DEEPEST_GUTTER)}`
