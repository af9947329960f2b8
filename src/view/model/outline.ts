import { isByRule } from "../../core/edit.ts"
import { type Entry, startsTurn } from "../../core/entry.ts"
import type { Key } from "../../core/key.ts"
import { entriesAfter } from "../../core/price.ts"
import type { Scene } from "../../core/scene.ts"
import { wrap } from "../text/cells.ts"
import { derived } from "./derived.ts"
import { isBlock } from "./edit-rows.ts"
import { contextOf, transcriptOf } from "./family.ts"
import { type Filter, matcher, passes } from "./filter.ts"
import { branchRow, editsAlong, editsBeyond, type Insert, inOrder } from "./inserts.ts"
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

const DEEPEST_GUTTER = 12

class Outliner {
  private readonly items: Item[] = []
  private readonly wanted = new Map<string, Key | null>()
  private tip = 0
  /** From the root down to the current session. */
  private readonly path: Limb[] = []
  private readonly pathEdits: ReturnType<typeof editsAlong>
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
    for (let limb = limbsOf(scene).get(scene.current); limb; limb = limb.parent) this.path.unshift(limb)
    this.pathEdits = editsAlong(scene, this.path)
  }

  outline(): Outline {
    const [root] = this.path
    if (root) {
      if (root.children.length > 0 && !this.seeking)
        this.push(branchRow(root), this.strand(root.session, "", "path"), 0)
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
    const depth = this.path.indexOf(limb)
    const next = depth < 0 ? undefined : this.path[depth + 1]
    const branches = inOrder(limb.children.map(branchRow))
    let number = turnsBefore

    if (depth >= 0) {
      const entries = transcriptOf(scene)
      const until = next ? countThrough(entries, next.from) : entries.length
      const turns = turnsOf(entries, countThrough(entries, limb.from), until)
      const passed = branches.splice(0, next ? branches.findIndex(({ id }) => id === next.session) : branches.length)
      const inserts = [...inOrder([...(this.pathEdits.get(limb) ?? []), ...passed]), ...branches.splice(0, 1)]
      number = this.run(turns, inserts, this.strand(limb.session, gutter, "path"), number)
    }
    if (limb.session === scene.current) {
      this.tip = this.lastOnPath()
      return
    }
    const leavesAt = (next ?? limb).from
    if (!limb.deleted) this.wanted.set(limb.session, leavesAt)
    const turns = turnsOf(entriesAfter(transcriptOf(scene, limb.session), leavesAt))
    const inserts = inOrder([...editsBeyond(scene, limb, next), ...branches])
    this.run(turns, inserts, this.strand(limb.session, gutter, "other"), number)
  }

  private lastOnPath(): number {
    const isOwn = ({ row, strand }: Item) =>
      row.kind === "branch" ? row.limb.session === this.scene.current : strand.side === "path" && row.kind !== "prose"
    return Math.max(0, this.items.findLastIndex(isOwn))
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
    const isOnPath = this.path.includes(limb)
    const open = limb.deleted ? undefined : this.seeking || (this.shape.folds.get(row.id) ?? isOnPath)
    const gutter = `${parent.gutter}${hasNext || open ? "├" : "╰"}─`
    this.push(row, { ...parent, gutter, side: isOnPath ? "path" : "other" }, number, open)
    const count = this.items.length
    if (isOnPath) this.tip = count - 1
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

const deeper = (gutter: string, step: string): string =>
  gutter.length < DEEPEST_GUTTER ? gutter + step : `…${(gutter + step).slice(1 - DEEPEST_GUTTER)}`
