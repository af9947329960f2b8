import { type Edit, type EditId, reachOf } from "./edit.ts"
import { momentOf } from "./key.ts"
import { isAutomatic, type Line, type LineOf } from "./line.ts"

/** An edit as one session has it. Its parent and its forks each have their own. */
export interface SessionEdit<Kind extends Edit = Edit> {
  readonly id: EditId
  readonly edit: Kind
  readonly line: Line
  readonly active: boolean
  /** The moments after which it came on, went off, came on again, and so on. */
  readonly switches: readonly number[]
}

/** Narrows a session's edits to one kind, as in `edits.filter(ofKind("stub"))`. */
export const ofKind =
  <Kind extends Edit["kind"]>(kind: Kind) =>
  (held: SessionEdit): held is SessionEdit<Extract<Edit, { kind: Kind }>> =>
    held.edit.kind === kind

/** Whether the edit was in force for a step made at this moment. */
export function wasActiveAt({ switches }: SessionEdit, moment: number): boolean {
  let active = false
  for (const at of switches) if (at < moment) active = !active
  return active
}

interface HeldEdit extends SessionEdit {
  active: boolean
  switches: number[]
  /** How many undos and restores keep it off. */
  brakes: number
}

interface Item {
  readonly line: Line
  /** The anchor of the earliest fork that the line has come through. */
  readonly limit: number
  readonly edits: readonly HeldEdit[]
}

const BOOKKEEPING = new Set<Line["type"]>(["action.undone", "edit.restored", "ids.counted", "compaction.prepared"])

/** The lines that bear on one session, inherited ones first, and what undo and redo have made of them. */
export class Ledger {
  private readonly items = new Map<string, Item>()
  private readonly editsById = new Map<EditId, HeldEdit>()
  /** Line id → the line that undoes it now. */
  private readonly undoneBy = new Map<string, string>()
  readonly lines: Line[] = []
  private readonly held: HeldEdit[] = []

  /** Oldest first, undone ones included. */
  get edits(): readonly SessionEdit[] {
    return this.held
  }

  line(id: string): Line | undefined {
    return this.items.get(id)?.line
  }

  editsOf(lineID: string): readonly SessionEdit[] {
    return this.items.get(lineID)?.edits ?? []
  }

  /** For an undo line, this is whether it has not been redone. */
  isActive(lineID: string): boolean {
    return this.items.has(lineID) && !this.undoneBy.has(lineID)
  }

  /** The ledger that a fork starts from: this one as it stood then, without what reaches past the anchor. */
  snapshot({ data }: LineOf<"branch.opened">): Ledger {
    const fork = new Ledger()
    for (const { line, limit: inheritedLimit } of this.items.values()) {
      const limit = Math.min(inheritedLimit, momentOf(data.reach ?? data.tip))
      if (line.ts > data.forkedAt || data.without.includes(line.id)) continue
      if (isAutomatic(line) && momentOf(line.data.tip) > limit) continue
      const matters = BOOKKEEPING.has(line.type) || line.data.edits.some((edit) => isWithin(edit, limit))
      if (matters && fork.admits(line)) fork.add(line, limit)
    }
    return fork
  }

  /** Whether the line's precondition holds here. */
  admits(line: Line): boolean {
    if (line.type === "edit.restored") return line.data.targets.some((id) => this.editsById.get(id)?.active)
    if (line.type !== "action.undone") return true
    const target = this.line(line.data.target)
    if (!target || !this.isActive(target.id)) return false
    // A redo is not undone in turn: the next undo names the action again.
    return target.type !== "action.undone" || this.line(target.data.target)?.type !== "action.undone"
  }

  add(line: Line, limit = Number.POSITIVE_INFINITY): void {
    const now = momentOf(line.data.tip)
    const edits: HeldEdit[] = []
    line.data.edits.forEach((edit, place) => {
      if (!isWithin(edit, limit)) return
      const held = {
        id: `${line.id}#${line.places?.[place] ?? place}`,
        edit,
        line,
        active: true,
        switches: [now],
        brakes: 0,
      }
      edits.push(held)
      this.held.push(held)
      this.editsById.set(held.id, held)
    })
    this.items.set(line.id, { line, limit, edits })
    this.lines.push(line)
    this.takeEffect(line, 1, now)
  }

  /** What a line does to others: applied with `1`, and taken back with `-1`. */
  private takeEffect(line: Line, direction: 1 | -1, now: number): void {
    if (line.type === "edit.restored") {
      for (const id of line.data.targets) brake(this.editsById.get(id), direction, now)
    } else if (line.type === "action.undone") {
      const target = this.items.get(line.data.target)
      if (!target) return
      if (direction === 1) this.undoneBy.set(target.line.id, line.id)
      else this.undoneBy.delete(target.line.id)
      for (const held of target.edits) brake(held, direction, now)
      this.takeEffect(target.line, direction === 1 ? -1 : 1, now)
    }
  }
}

const isWithin = (edit: Edit, limit: number): boolean => momentOf(reachOf(edit)) <= limit

function brake(held: HeldEdit | undefined, direction: 1 | -1, now: number): void {
  if (!held) return
  held.brakes += direction
  if (held.active === (held.brakes === 0)) return
  held.active = !held.active
  held.switches.push(now)
}
