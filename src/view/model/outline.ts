import { type Entry, startsTurn } from "../../core/entry.ts"
import { type Key, momentOf } from "../../core/key.ts"
import { entriesAfter } from "../../core/price.ts"
import type { Scene } from "../../core/scene.ts"
import { wrap } from "../text/cells.ts"
import { derived } from "./derived.ts"
import { editRowsOf, isBlock, isByRule } from "./edit-rows.ts"
import { contextOf, transcriptOf } from "./family.ts"
import { type Filter, matcher, passes } from "./filter.ts"
import { countThrough, type Limb, limbsOf } from "./limbs.ts"
import type { BranchRow, EditRow, HistoryRow, Item, Row, Strand, Turn } from "./row.ts"
import { blockAround, blockOver } from "./standing.ts"
import { turnsOf } from "./turns.ts"

/** What the user has chosen to see. */
export interface Shape {
  readonly filter: Filter
  readonly query: string
  /** `auto` folds every turn but the current one. `seeking` also opens branches and blocks, as a search does. */
  readonly posture: "auto" | "open" | "folded" | "seeking"
  /** By row: opened or closed by hand. */
  readonly folds: ReadonlyMap<string, boolean>
  /** Marks go on steps, so no turn of the path is folded. */
  readonly marking: boolean
}

export interface Outline {
  readonly items: readonly Item[]
  /** The index of the current session's last row. */
  readonly tip: number
  /** The sessions whose rows are on show, each with the message after which they are needed. */
  readonly wanted: ReadonlyMap<string, Key | null>
}

/** `width` is the room for the text of an opened record or block. */
export const outlineOf = derived(
  (scene: Scene, shape: Shape, width: number): Outline => new Outliner(scene, shape, width).outline(),
)

/** What goes between a session's messages. */
type Insert = EditRow | BranchRow

const DEEPEST_GUTTER = 12

class Outliner {
  private readonly items: Item[] = []
  private readonly wanted = new Map<string, Key | null>()
  private tip = 0
  /** For each limb of the active path, the next one. The current session has none. */
  private readonly path = new Map<Limb, Limb | undefined>()
  private readonly matches: ((row: Row) => boolean) | undefined
  /** Looking for something, which no fold may hide. */
  private readonly seeking: boolean
  private readonly lastPrompt: Entry | undefined
  /** The subagents that are being listed. One that is resumed appears under several calls, maybe under its own. */
  private readonly nesting = new Set<string>()

  constructor(
    private readonly scene: Scene,
    private readonly shape: Shape,
    private readonly width: number,
  ) {
    this.matches = shape.query.trim() ? matcher(scene, shape.query) : undefined
    this.seeking = this.matches !== undefined || shape.filter === "labeled" || shape.posture === "seeking"
    this.lastPrompt = transcriptOf(scene).findLast(startsTurn)
  }

  outline(): Outline {
    const { scene } = this
    const limbs = limbsOf(scene)
    let root: Limb | undefined
    for (let limb = limbs.get(scene.current); limb; limb = limb.parent) {
      this.path.set(limb, root)
      root = limb
    }
    if (root) {
      if (limbs.size > 1 && !this.seeking) this.push(branchRow(root), this.strand(root.session, "", "path"), 0)
      this.limb(root, "", 0)
    }
    return { items: this.items, tip: this.tip, wanted: this.wanted }
  }

  private strand(session: string, gutter: string, side: Strand["side"]): Strand {
    return { session, gutter, side, context: contextOf(this.scene, side === "path" ? undefined : session) }
  }

  /** An ancestor is drawn from the current session's copy as far as the path follows it, and from its own after that. */
  private limb(limb: Limb, gutter: string, turnsBefore: number): void {
    const { scene } = this
    const next = this.path.get(limb)
    const leavesAt = limb.session === scene.current ? undefined : (next ?? limb).from
    const inserts = this.insertsOf(limb, leavesAt)
    let number = turnsBefore

    if (this.path.has(limb)) {
      const entries = transcriptOf(scene)
      const until = next ? countThrough(entries, next.from) : entries.length
      const turns = turnsOf(entries, countThrough(entries, limb.from), until)
      const end = next ? inserts.findIndex((row) => row.kind === "branch" && row.limb === next) + 1 : inserts.length
      number = this.run(turns, inserts.splice(0, end), this.strand(limb.session, gutter, "path"), number)
      if (!next) this.tip = this.lastOnPath()
    }
    if (leavesAt === undefined) return
    if (!limb.deleted) this.wanted.set(limb.session, leavesAt)
    const turns = turnsOf(entriesAfter(transcriptOf(scene, limb.session), leavesAt))
    this.run(turns, inserts, this.strand(limb.session, gutter, "other"), number)
  }

  private lastOnPath(): number {
    const isOwn = ({ row, strand }: Item) =>
      row.kind === "branch" ? row.limb.session === this.scene.current : strand.side === "path" && row.kind !== "prose"
    return Math.max(0, this.items.findLastIndex(isOwn))
  }

  /** The limb's branches and edits in order. Up to `leavesAt` the edits are as the current session has them. */
  private insertsOf(limb: Limb, leavesAt: Key | null | undefined): Insert[] {
    const { tree, current } = this.scene
    const rowsIn = (session: string) => editRowsOf(tree.ledger(session).edits)
    const start = momentOf(limb.from)
    const turning = leavesAt === undefined ? Number.POSITIVE_INFINITY : momentOf(leavesAt)
    const isMadeHere = ({ held }: EditRow) => held.line.data.sessionID === limb.session
    const isPathsOwn = ({ held }: EditRow) => held.line.data.sessionID === this.path.get(limb)?.session

    // A note on an anchor belongs to the session that added it, not to the one that holds the anchor.
    const isShared = (row: EditRow) =>
      row.moment === start && limb.parent
        ? isMadeHere(row)
        : row.moment >= start && (row.moment < turning || (row.moment === turning && !isPathsOwn(row)))
    const shared = this.path.has(limb) ? rowsIn(current).filter(isShared) : []
    const ids = new Set(shared.map((row) => row.id))
    const isLater = (row: EditRow) => row.moment > turning || (row.moment === turning && isMadeHere(row))
    const later = limb.session === current ? [] : rowsIn(limb.session).filter((row) => isLater(row) && !ids.has(row.id))

    const timeOf = (row: Insert) =>
      row.kind === "edit" ? row.held.line.ts : (row.limb.branch?.opened.data.forkedAt ?? 0)
    return [...shared, ...later, ...limb.children.map(branchRow)].sort(
      (a, b) => a.moment - b.moment || (a.kind === b.kind ? 0 : timeOf(a) - timeOf(b)),
    )
  }

  /** Lists turns with the inserts between their rows, and returns the number of the last. */
  private run(turns: readonly Turn[], inserts: Insert[], strand: Strand, before: number): number {
    let number = before
    let place = 0
    const flush = (moment: number) => {
      for (let row = inserts[place]; row && row.moment < moment; row = inserts[++place]) {
        const following = inserts[place + 1]
        if (row.kind === "edit") this.edit(row, strand, number)
        else this.branch(row, strand, number, following?.kind === "branch" && following.moment === row.moment)
      }
    }
    for (const turn of turns) {
      flush(turn.rows[0]?.moment ?? 0)
      if (turn.entries[0] && startsTurn(turn.entries[0])) number++
      if (!this.head(turn, strand, number)) continue
      for (const row of turn.rows) {
        if (row === turn.head) continue
        flush(row.moment)
        if (this.shows(row, strand)) this.history(row, strand, turn, number)
      }
    }
    flush(Number.POSITIVE_INFINITY)
    return number
  }

  /** Lists a turn's first row, if it shows, and says whether the rest is to be listed. With no head, nothing folds. */
  private head(turn: Turn, strand: Strand, number: number): boolean {
    const { head } = turn
    const { posture, folds, marking } = this.shape
    if (!head || !this.isAsked(head)) return true
    const isCurrent = head.entry === this.lastPrompt || strand.side === "subagent"
    const isForced = this.seeking || (marking && strand.side === "path")
    const hasRows = this.seeking || turn.rows.some((row) => row !== head && this.shows(row, strand))
    if (!hasRows && this.isInClosedBlock(head.id, strand)) return false
    const open = isForced || (folds.get(head.id) ?? (posture === "open" || (posture === "auto" && isCurrent)))
    this.items.push({ row: head, strand, turn, number, open: hasRows ? open : undefined })
    return hasRows && open
  }

  private history(row: HistoryRow, strand: Strand, turn: Turn, number: number): void {
    const child = row.kind === "call" ? row.call.child : undefined
    const open = child === undefined ? undefined : (this.shape.folds.get(row.id) ?? false)
    this.items.push({ row, strand, turn, number, open })
    if (!open || child === undefined || this.nesting.has(child)) return
    this.wanted.set(child, null)
    const nested = this.strand(child, deeper(strand.gutter, "  ┆ "), "subagent")
    this.nesting.add(child)
    this.run(turnsOf(transcriptOf(this.scene, child)), [], nested, 0)
    this.nesting.delete(child)
  }

  private edit(row: EditRow, strand: Strand, number: number): void {
    const { edit } = row.held
    const outer = isBlock(edit) ? blockAround(strand.context, row.held) : undefined
    const isTakenIn = outer !== undefined && !this.seeking && !this.shape.folds.get(outer)
    if (isTakenIn || !this.isAsked(row)) return
    const open = isByRule(edit) ? undefined : (this.shape.folds.get(row.id) ?? false)
    this.push(row, strand, number, open)
    if (!open) return
    const body = (edit.text ?? "").replace(/^.*\n+/, "")
    wrap(body, this.width - strand.gutter.length).forEach((text, place) => {
      this.push({ kind: "prose", id: `${row.id}:${place}`, moment: row.moment, of: row, text }, strand, number)
    })
  }

  private branch(row: BranchRow, parent: Strand, number: number, hasNext: boolean): void {
    const { limb } = row
    const open = limb.deleted ? undefined : this.seeking || (this.shape.folds.get(row.id) ?? this.path.has(limb))
    const gutter = `${parent.gutter}${hasNext || open ? "├" : "╰"}─`
    this.push(row, { ...parent, gutter, side: this.path.has(limb) ? "path" : "other" }, number, open)
    const count = this.items.length
    if (this.path.has(limb)) this.tip = count - 1
    if (open) this.limb(limb, deeper(parent.gutter, "│ "), number)
    if (this.seeking && this.items.length === count && !this.matches?.(row)) this.items.pop()
  }

  private push(row: Row, strand: Strand, number: number, open?: boolean): void {
    this.items.push({ row, strand, turn: undefined, number, open })
  }

  private isAsked(row: HistoryRow | EditRow): boolean {
    return passes(this.shape.filter, row, this.scene.tree.labels) && (this.matches?.(row) ?? true)
  }

  private shows(row: HistoryRow, strand: Strand): boolean {
    return this.isAsked(row) && !this.isInClosedBlock(row.id, strand)
  }

  /** Only where the block's own row is listed to stand for it. */
  private isInClosedBlock(key: Key, { context, side }: Strand): boolean {
    const { filter, folds } = this.shape
    if (side !== "path" || this.seeking || filter === "tools-only" || filter === "user-only") return false
    const block = blockOver(context, key)
    return block !== undefined && !folds.get(block)
  }
}

const branchRow = (limb: Limb): BranchRow => ({ kind: "branch", id: limb.session, moment: momentOf(limb.from), limb })

const deeper = (gutter: string, step: string): string =>
  gutter.length < DEEPEST_GUTTER ? gutter + step : `…${(gutter + step).slice(1 - DEEPEST_GUTTER)}`
