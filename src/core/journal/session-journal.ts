import { entryKey, type Key, orderOf } from "../transcript/key.ts"
import { type Edit, type EditId, isStepCrop, reachOf } from "./edit.ts"
import { isAutomatic, type JournalLine, type LineOf } from "./line.ts"

/**
 * An edit as one session has it. The journal stores an `Edit` once, but whether it is on depends on who asks: a fork
 * inherits its parent's edits, and from then on each of them undoes and restores its own.
 */
export interface SessionEdit<Kind extends Edit = Edit> {
  readonly id: EditId
  readonly edit: Kind
  readonly line: JournalLine
  readonly active: boolean
  /** The orders of the messages after which it came on, went off, came on again, and so on. */
  readonly switches: readonly number[]
  /** For an edit that took another's place: the first of them all. */
  readonly original?: SessionEdit
}

/** Each edit once, where it was first made: in the version that is in force or, with none, in its first. */
export function currentVersions(edits: readonly SessionEdit[]): SessionEdit[] {
  const revised = new Map(edits.flatMap((one) => (one.active && one.original ? [[one.original.id, one]] : [])))
  return edits.filter(({ original }) => !original).map((first) => revised.get(first.id) ?? first)
}

/** What stands for the edit with this id now. A pin names the version that was in force when it was set. */
export function currentVersionOf(edits: readonly SessionEdit[], id: EditId): SessionEdit | undefined {
  const named = edits.find((applied) => applied.id === id)
  const first = named?.original ?? named
  return first && (edits.find(({ active, original }) => active && original?.id === first.id) ?? first)
}

/** Narrows a session's edits to one kind, as in `edits.filter(ofKind("stub"))`. */
export const ofKind =
  <Kind extends Edit["kind"]>(kind: Kind) =>
  (applied: SessionEdit): applied is SessionEdit<Extract<Edit, { kind: Kind }>> =>
    applied.edit.kind === kind

/** Whether the edit was in force for the step with this order. */
export function wasActiveAt({ switches }: SessionEdit, order: number): boolean {
  let active = false
  for (const at of switches) if (at < order) active = !active
  return active
}

interface MutableEdit extends SessionEdit {
  active: boolean
  switches: number[]
  /** How many undos and restores keep it off. */
  undoCount: number
}

interface Item {
  readonly line: JournalLine
  /**
   * The order of the last message that its edits may touch here. If B forks from A at m5, and C from B at m9, then
   * A's lines have the limit m5 in C too, since C's m6 to m9 are B's and not A's.
   */
  readonly limit: number
  readonly edits: MutableEdit[]
}

const BOOKKEEPING = new Set<JournalLine["type"]>([
  "action.undone",
  "edit.restored",
  "ids.counted",
  "compaction.prepared",
])

/**
 * The lines that bear on one session, inherited ones first, and what undo and redo have made of them. A `Tree` has
 * one for each session. Nothing is ever deleted: an undo is a line that names another, and a redo is its undo.
 *
 *     e1 crop       the crop is on
 *     e2 undo e1    off
 *     e3 undo e2    on again: a redo
 *     e4 undo e1    off again. It names e1, since a redo is never undone
 */
export class SessionJournal {
  private readonly items = new Map<string, Item>()
  private readonly editsById = new Map<EditId, MutableEdit>()
  /** Line id → the line that undoes it now. */
  private readonly undoneBy = new Map<string, string>()
  readonly lines: JournalLine[] = []
  private readonly applied: MutableEdit[] = []

  /** Oldest first, undone ones included. */
  get edits(): readonly SessionEdit[] {
    return this.applied
  }

  line(id: string): JournalLine | undefined {
    return this.items.get(id)?.line
  }

  editsOf(lineID: string): readonly SessionEdit[] {
    return this.items.get(lineID)?.edits ?? []
  }

  /** The active stubs that came with a block, for the results of the steps that it had to leave in place. */
  stubsOf({ edit: block, line }: SessionEdit): SessionEdit[] {
    const kept = block.kind === "range" && block.cause === "prune" ? block.keep : []
    return this.editsOf(line.id).filter(
      ({ edit, active }) =>
        active && edit.kind === "stub" && edit.cause === "prune" && kept.includes(entryKey(edit.key)),
    )
  }

  /** For an undo line, this is whether it has not been redone. */
  isActive(lineID: string): boolean {
    return this.items.has(lineID) && !this.undoneBy.has(lineID)
  }

  /** The journal that a fork starts from: this one as it stood then, without what reaches past the anchor. */
  snapshot({ data }: LineOf<"branch.opened">): SessionJournal {
    const fork = new SessionJournal()
    for (const item of this.items.values()) {
      const limit = Math.min(item.limit, orderOf(data.reach ?? data.tip))
      const line = orderOf(data.tip) === limit ? withRunsUpTo(item.line, data.tip) : item.line
      if (line.ts > data.forkedAt || data.without.includes(line.id)) continue
      if (isAutomatic(line) && orderOf(line.data.tip) > limit) continue
      const matters = BOOKKEEPING.has(line.type) || line.data.edits.some((edit) => isWithin(edit, limit))
      if (matters && fork.admits(line)) fork.add(line, limit)
    }
    return fork
  }

  /** Whether the line's precondition holds here. */
  admits(line: JournalLine): boolean {
    if (line.type === "edit.restored") return line.data.targets.some((id) => this.editsById.get(id)?.active)
    if (line.type === "edit.revised") return this.editsById.get(line.data.target)?.active === true
    if (line.type !== "action.undone") return true
    const target = this.line(line.data.target)
    if (!target || !this.isActive(target.id)) return false
    // A redo is not undone in turn: the next undo names the action again.
    return target.type !== "action.undone" || this.line(target.data.target)?.type !== "action.undone"
  }

  add(line: JournalLine, limit = Number.POSITIVE_INFINITY): void {
    const now = orderOf(line.data.tip)
    const edits: MutableEdit[] = []
    // Undoing a merge takes its record back, also one that was edited since.
    const target = line.type === "edit.revised" ? this.editsById.get(line.data.target) : undefined
    const original = target?.original ?? target
    line.data.edits.forEach((edit, place) => {
      if (!isWithin(edit, limit)) return
      const applied = {
        id: `${line.id}#${line.places?.[place] ?? place}`,
        edit,
        line: original?.line ?? line,
        original,
        active: true,
        switches: [now],
        undoCount: 0,
      }
      edits.push(applied)
      if (original) this.items.get(original.line.id)?.edits.push(applied)
      this.applied.push(applied)
      this.editsById.set(applied.id, applied)
    })
    this.items.set(line.id, { line, limit, edits })
    this.lines.push(line)
    this.takeEffect(line, 1, now)
  }

  /** What a line does to others: applied with `1`, and taken back with `-1`. */
  private takeEffect(line: JournalLine, direction: 1 | -1, now: number): void {
    if (line.type === "edit.restored") {
      for (const id of line.data.targets) countUndo(this.editsById.get(id), direction, now)
    } else if (line.type === "edit.revised") {
      countUndo(this.editsById.get(line.data.target), direction, now)
    } else if (line.type === "action.undone") {
      const target = this.items.get(line.data.target)
      if (!target) return
      if (direction === 1) this.undoneBy.set(target.line.id, line.id)
      else this.undoneBy.delete(target.line.id)
      for (const applied of target.edits) countUndo(applied, direction, now)
      this.takeEffect(target.line, direction === 1 ? -1 : 1, now)
    }
  }
}

/** Steps in a row share one crop, but the user chose each of them. So a fork from among them keeps its own cropped. */
function withRunsUpTo(line: JournalLine, tip: Key | null): JournalLine {
  if (line.type !== "crop.applied" || tip === null) return line
  const end = orderOf(tip)
  const edits = line.data.edits.map((edit) =>
    !isWithin(edit, end) && isStepCrop(edit) && orderOf(edit.from) <= end ? { ...edit, to: tip } : edit,
  )
  return { ...line, data: { ...line.data, edits } }
}

const isWithin = (edit: Edit, limit: number): boolean => orderOf(reachOf(edit)) <= limit

function countUndo(applied: MutableEdit | undefined, direction: 1 | -1, now: number): void {
  if (!applied) return
  applied.undoCount += direction
  if (applied.active === (applied.undoCount === 0)) return
  applied.active = !applied.active
  applied.switches.push(now)
}
