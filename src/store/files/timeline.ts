import type { Place, Subject } from "../../app/files/port.ts"
import { orderOf } from "../../core/index.ts"

/** Names what a folder held: the id of a git tree, a dash, and the id of the notes on what git does not record. */
export type State = string

export const treeOf = (state: State): string => state.slice(0, state.indexOf("-"))

/** One look at a folder, as a line of a tree's log. */
export type Capture = {
  readonly id: string
  readonly folder: string
  readonly state: State
  readonly head: string
} & (
  | {
      readonly kind: "start" | "end"
      readonly session: string
      readonly turn: string
      readonly raced?: boolean
      /** The turn is another tree's, and ran beside one of ours. */
      readonly foreign?: boolean
    }
  | { readonly kind: "adopt"; readonly sessions: readonly string[] }
  | {
      readonly kind: "swap"
      readonly before: State
      /** The ids of the changes that the folder holds after it. */
      readonly holds: readonly string[]
      /** The session whose files the result is. */
      readonly owner?: string
      /** The session that stayed where it was while the files went elsewhere. */
      readonly stayed?: string
      readonly undoes?: string
    }
)

/** A folder at one moment, with the changes that led to it, oldest first. */
export interface Point {
  readonly order: number
  readonly state: State
  readonly head: string
  readonly holds: readonly Change[]
}

/** What happened in a folder between two captures, other than a swap. With no turn, it was done by hand. */
export interface Change {
  readonly id: string
  readonly from: Point
  readonly to: Point
  readonly turns: readonly Turn[]
}

export interface Turn {
  readonly session: string
  readonly key: string
  readonly start: Point
  /** The next capture in its folder, if its own end was never captured. */
  end?: Point
  /** The edges that may hold writes from their other side. */
  readonly doubtful: Set<"start" | "end">
  overlapped: boolean
  readonly foreign?: boolean
}

interface Folder {
  point: Point
  running: Turn[]
  /** The session whose files the folder holds, changes by hand aside. */
  owner?: string
  stayed?: string
}

export const isUncertain = (turn: Turn): boolean => turn.overlapped || turn.doubtful.size > 0

export const sessionOf = ({ lineage }: Place | Subject): string => lineage.at(-1) ?? ""

/** A tree's captures, folded into who changed what, and which of those changes each folder held at each moment. */
export class Timeline {
  readonly changes: Change[] = []
  readonly swaps = new Map<string, { before: Point; after: Point; formerOwner?: string }>()
  /** Changes that a session took off the disk and then went on without. They are no longer its work. */
  private readonly withdrawn = new Set<Change>()
  private readonly turns: Turn[] = []
  private readonly folders = new Map<string, Folder>()
  private readonly claims: { session: string; point: Point }[] = []
  private readonly ended = new Set<string>()
  private readonly undone = new Set<string>()
  private order = 0

  constructor(captures: readonly Capture[]) {
    for (const capture of captures.toReversed()) {
      if (capture.kind === "end") this.ended.add(`${capture.session} ${capture.turn}`)
      if (capture.kind === "swap" && capture.undoes && !this.undone.has(capture.id)) this.undone.add(capture.undoes)
    }
    for (const capture of captures) this.add(capture)
  }

  /** Moves a folder on to what it holds now. Whatever differs becomes the change called `id`. */
  see({ id, folder: name, state, head }: Pick<Capture, "id" | "folder" | "state" | "head">): Point {
    const folder = this.folders.get(name)
    const holds = [...(folder?.point.holds ?? [])]
    const point = { order: this.order++, state, head, holds }
    if (folder && treeOf(folder.point.state) !== treeOf(state)) {
      const turns = folder.running.every((turn) => turn.foreign) ? [] : folder.running
      const change = { id, from: folder.point, to: point, turns }
      holds.push(change)
      this.changes.push(change)
      if (folder.running.length > 1) for (const turn of folder.running) turn.overlapped = true
    }
    // A turn that a crash cut short must not claim all that happens afterwards.
    const cutShort = folder?.running.filter((turn) => !this.ended.has(`${turn.session} ${turn.key}`)) ?? []
    for (const turn of cutShort) {
      turn.end = point
      turn.doubtful.add("end")
    }
    const running = folder?.running.filter((turn) => !cutShort.includes(turn)) ?? []
    this.folders.set(name, { ...folder, point, running })
    return point
  }

  turn(lineage: readonly string[], key: string | null | undefined): Turn | undefined {
    return this.turns.findLast((turn) => turn.key === key && lineage.includes(turn.session))
  }

  /** Whether a swap was made, and is not undone now. */
  stands(swap: string): boolean {
    return this.swaps.has(swap) && !this.undone.has(swap)
  }

  turnsOf(session: string): Turn[] {
    return this.turns.filter((turn) => turn.session === session)
  }

  /** The changes that these sessions' turns made, and still stand by. */
  workOf(sessions: readonly string[]): Change[] {
    return this.changes.filter(
      (change) => !this.withdrawn.has(change) && change.turns.some((turn) => sessions.includes(turn.session)),
    )
  }

  /** The files of a place. A capture that may have raced with writes is not offered. */
  pointAt(place: Place): Point | undefined {
    const session = sessionOf(place)
    const own = this.turnsOf(session)
    const { compactedAt } = place
    const turn = compactedAt
      ? own.findLast(({ key }) => orderOf(key) <= compactedAt)
      : this.turn(place.lineage, place.turn)
    if (place.at !== "tip") return edgeOf(turn, place.at)
    // A last turn that was not captured is taken to be later than all that were.
    const last = turn ?? (place.turn === null ? undefined : own.at(-1))
    const since = (last?.session === session ? (last.end ?? last.start) : last?.start)?.order ?? -1
    // OpenCode's own undo can hide turns, and with them whatever the session got later.
    const until = own.find((later) => later.start.order > (last?.start.order ?? -1))?.start.order ?? Infinity
    const claim = this.claims.findLast(
      (claim) => claim.session === session && claim.point.order >= since && claim.point.order < until,
    )
    if (claim) return claim.point
    if (place.turn !== null || compactedAt) return edgeOf(turn, "end")
    const first = this.turns.find((turn) => place.lineage.includes(turn.session))
    return edgeOf(first, "start")
  }

  private add(capture: Capture): void {
    this.see(capture.kind === "swap" ? { ...capture, state: capture.before } : capture)
    const folder = this.folders.get(capture.folder) as Folder
    if (capture.kind === "swap") this.addSwap(folder, capture)
    else if (capture.kind === "adopt") this.addClaims(folder, capture.sessions)
    else this.addEdge(folder, capture)
  }

  /**
   * OpenCode's own list of sessions changes no files, so the disk may hold another branch's work when a session is forked.
   * The source then keeps its files, and the fork starts from those.
   */
  private addClaims(folder: Folder, sessions: readonly string[]): void {
    const [source = "", ...forks] = sessions
    const own = forks.length > 0 ? this.latestOf(source) : undefined
    const work = ({ holds }: Point) => new Set(holds.filter(({ turns }) => turns.length > 0))
    if (own && work(own).symmetricDifference(work(folder.point)).size > 0) {
      for (const session of forks) this.claims.push({ session, point: own })
      return
    }
    for (const session of sessions) this.claims.push({ session, point: folder.point })
    folder.owner = sessions.at(-1)
  }

  /** What last became a session's files. Nothing while it is in a turn. */
  private latestOf(session: string): Point | undefined {
    const turn = this.turnsOf(session).at(-1)
    const claim = this.claims.findLast((claim) => claim.session === session)?.point
    return !turn || (turn.end && claim && claim.order > turn.end.order) ? claim : turn.end
  }

  private addEdge(folder: Folder, edge: Capture & { kind: "start" | "end" }): void {
    const { kind, session, turn: key, raced, foreign } = edge
    const { point } = folder
    let turn = this.turn([session], key)
    if (kind === "start" && !turn) {
      turn = { session, key, start: point, doubtful: new Set(raced ? [kind] : []), overlapped: false, foreign }
      this.turns.push(turn)
    }
    if (!turn) return
    folder.running = folder.running.filter((other) => other.session !== session)
    if (!foreign) folder.owner = kind === "end" ? session : undefined
    if (kind === "end") {
      turn.end = point
      if (raced) turn.doubtful.add(kind)
      return
    }
    folder.running.push(turn)
    if (foreign) return
    if (folder.stayed === session)
      for (const change of this.workOf([session])) if (!point.holds.includes(change)) this.withdrawn.add(change)
    folder.stayed = undefined
  }

  private addSwap(folder: Folder, swap: Capture & { kind: "swap" }): void {
    const before = folder.point
    const byID = new Map(this.changes.map((change) => [change.id, change]))
    const holds = swap.holds.flatMap((id) => byID.get(id) ?? [])
    const after = { order: this.order++, state: swap.state, head: swap.head, holds }
    this.swaps.set(swap.id, { before, after, formerOwner: folder.owner })
    // Changes by hand stay with the session that is being left, and come back with it.
    if (folder.owner && folder.owner !== swap.owner && !swap.undoes)
      this.claims.push({ session: folder.owner, point: before })
    if (swap.owner && !this.undone.has(swap.id)) this.claims.push({ session: swap.owner, point: after })
    folder.point = after
    folder.owner = swap.undoes ? this.swaps.get(swap.undoes)?.formerOwner : swap.owner
    folder.stayed = swap.stayed
  }
}

const edgeOf = (turn: Turn | undefined, edge: "start" | "end"): Point | undefined =>
  turn?.doubtful.has(edge) ? undefined : turn?.[edge]
