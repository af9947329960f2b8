import type { ModelRef } from "../model.ts"
import { type Key, orderOf } from "../transcript/key.ts"
import { branchesClosedBy, type ClosingLine, isClosing, type JournalLine, type LineOf } from "./line.ts"
import { SessionJournal } from "./session-journal.ts"

export type BranchStatus = "open" | "squashed" | "discarded" | "rejected" | "abandoned"

/** A session that was forked from another in the same tree. */
export interface Branch {
  readonly session: string
  readonly parent: string
  /** The last message that it copied. */
  readonly anchor: Key | null
  readonly name?: string
  readonly model?: ModelRef
  readonly status: BranchStatus
  readonly opened: LineOf<"branch.opened">
  readonly closedBy?: ClosingLine
  /** Its last message when it was closed. Later turns can be merged in a follow-up. */
  readonly closedAt?: Key | null
  /** The discard's note or the loser's epitaph. */
  readonly note?: string
  /** The last message that a record already covers. */
  readonly mergedThrough?: Key | null
  /** The line of its last record, in the session that got it. */
  readonly mergedBy?: ClosingLine
  /** Its own checkout, which may have been removed since. */
  readonly worktree?: { readonly id: string; readonly path: string }
  /** The dollars that its race allows it. */
  readonly limit?: number
  readonly reachedLimit?: boolean
}

/**
 * A root session and all that was forked from it, as one journal file tells it: the branches, their state, the labels
 * and each session's edits. It holds no messages, which are the host's; a `Session` joins the two. It does not
 * change: a longer journal gives a new tree.
 */
export class Tree {
  /** The lines whose precondition held, in order. */
  readonly lines: JournalLine[] = []
  /** In the order they were opened. */
  readonly branches = new Map<string, Branch>()
  /** By message or result. Sessions that share a message share its label. */
  readonly labels = new Map<Key, string>()
  /** Sessions deleted in OpenCode. Their branches stay, to hold the tree together. */
  readonly forgotten = new Set<string>()
  /** The root, and then each session that the user has made the trunk. */
  private readonly trunks: string[]
  private readonly reopenings: LineOf<"branch.reopened">[] = []
  private readonly links = new Map<string, LineOf<"branch.opened">>()
  private readonly sessionJournals = new Map<string, SessionJournal>()
  private readonly closings = new Map<string, ClosingLine[]>()
  private readonly accepted = new Set<string>()

  /** `id` is the root session's. */
  constructor(
    readonly id: string,
    readonly stored: readonly JournalLine[],
  ) {
    this.trunks = [id]
    // Links come first, since a native fork may be adopted after it has made lines of its own.
    for (const line of stored) if (line.type === "branch.opened") this.link(line)
    for (const line of stored) if (this.admits(line)) this.add(line)
    for (const opened of this.links.values()) this.branches.set(opened.data.sessionID, this.describe(opened))
    for (const line of this.lines) if (this.isActive(line)) this.annotate(line)
    for (const line of this.lines) if (line.type === "race.started") this.enter(line)
  }

  /** The main line: the root, unless the user has chosen another session that still exists. */
  get trunk(): string {
    return this.trunks.findLast((session) => !this.forgotten.has(session)) ?? this.id
  }

  /** The root and every branch, deleted ones included. */
  get sessions(): string[] {
    return [this.id, ...this.branches.keys()]
  }

  includes(session: string): boolean {
    return session === this.id || this.branches.has(session)
  }

  isFormerTrunk(session: string): boolean {
    return session !== this.trunk && this.trunks.includes(session)
  }

  /** The direct parent or, if that was deleted, the nearest ancestor that is left. */
  livingParentOf(session: string): string | undefined {
    return this.pathTo(session).findLast((other) => other !== session && !this.forgotten.has(other))
  }

  journalOf(session: string): SessionJournal {
    let journal = this.sessionJournals.get(session)
    if (!journal) {
      const link = this.links.get(session)
      journal = link ? this.journalOf(link.data.parentSessionID).snapshot(link) : new SessionJournal()
      this.sessionJournals.set(session, journal)
    }
    return journal
  }

  has(lineID: string): boolean {
    return this.accepted.has(lineID)
  }

  /** In the session that made it. A fork that undoes its inherited copy changes nothing here. */
  isActive(line: JournalLine): boolean {
    return this.journalOf(line.data.sessionID).isActive(line.id)
  }

  /** The id of the worktree that a session's model was told to work in: its own, or that of the branch that it forked from. */
  worktreeOf(session: string): string | undefined {
    return this.journalOf(session).lines.findLast((line) => line.type === "worktree.added")?.data.worktree
  }

  childrenOf(session: string): Branch[] {
    return [...this.branches.values()].filter((branch) => branch.parent === session)
  }

  /** From the root down to this session. */
  pathTo(session: string): string[] {
    const parent = this.links.get(session)?.data.parentSessionID
    return parent === undefined ? [session] : [...this.pathTo(parent), session]
  }

  /** The order of the last message that two sessions share: every fork on the way from one to the other copied it. */
  sharedUntil(session: string, another: string): number {
    const [one, other] = [this.pathTo(session), this.pathTo(another)]
    const forks = [...one.filter((id) => !other.includes(id)), ...other.filter((id) => !one.includes(id))]
    const links = forks.flatMap((fork) => this.links.get(fork)?.data ?? [])
    return Math.min(...links.map(({ reach, tip }) => orderOf(reach ?? tip)))
  }

  private link(line: LineOf<"branch.opened">): void {
    const { sessionID, parentSessionID, kind } = line.data
    const known = this.links.get(sessionID)
    // The server may adopt one of our own forks before the flow that made it has written its line.
    const isBetter = !known || (known.data.kind === "native" && kind !== "native")
    if (isBetter && !this.pathTo(parentSessionID).includes(sessionID)) this.links.set(sessionID, line)
  }

  private admits(line: JournalLine): boolean {
    if (this.accepted.has(line.id)) return false
    if (line.type === "branch.opened") return this.links.get(line.data.sessionID) === line
    if (isClosing(line)) return this.canClose(line)
    const journal = this.journalOf(line.data.sessionID)
    if (!journal.admits(line)) return false
    const undo = line.type === "action.undone" ? journal.line(line.data.target) : undefined
    const redone = undo?.type === "action.undone" ? journal.line(undo.data.target) : undefined
    return !redone || !isClosing(redone) || redone.data.sessionID !== line.data.sessionID || this.canClose(redone)
  }

  private canClose(line: ClosingLine): boolean {
    return branchesClosedBy(line).every((branch, place) => {
      const follows = place === 0 ? line.data.follows : null
      const active = this.activeClosings(branch)
      // On a redo, its own follow-up may still stand.
      const isNext = (active.at(-1)?.id ?? null) === follows || active.some(({ data }) => data.follows === line.id)
      return this.links.has(branch) && (isNext || (follows === null && this.isReopened(branch, active.at(-1))))
    })
  }

  private add(line: JournalLine): void {
    this.accepted.add(line.id)
    this.lines.push(line)
    this.journalOf(line.data.sessionID).add(line)
    if (line.type === "branch.reopened") this.reopenings.push(line)
    if (!isClosing(line)) return
    for (const branch of branchesClosedBy(line)) this.closings.set(branch, [...(this.closings.get(branch) ?? []), line])
  }

  private activeClosings(branch: string): ClosingLine[] {
    return this.closings.get(branch)?.filter((line) => this.isActive(line)) ?? []
  }

  private isReopened(branch: string, after: JournalLine | undefined): boolean {
    return this.reopenings.some(
      (line) => line.data.sessionID === branch && line.data.after === after?.id && this.isActive(line),
    )
  }

  private describe(opened: LineOf<"branch.opened">): Branch {
    const { sessionID: session, parentSessionID: parent, tip: anchor, name, model } = opened.data
    const closings = this.activeClosings(session)
    const merge = closings.findLast((line) => line.type === "decision.recorded" && line.data.branchID === session)
    const isReopened = this.isReopened(session, closings.at(-1) ?? opened)
    const closedBy = isReopened ? undefined : closings.at(-1)
    const status: BranchStatus = isReopened || this.isActive(opened) ? "open" : "abandoned"
    const merged = { mergedThrough: merge?.data.through, mergedBy: merge }
    const state = closedBy ? outcome(closedBy, session) : { status }
    return { session, parent, anchor, name, model, opened, closedBy, ...merged, ...state }
  }

  private annotate({ type, data }: JournalLine): void {
    if (type === "session.forgotten") this.forgotten.add(data.sessionID)
    if (type === "label.set") {
      if (data.label === null) this.labels.delete(data.key)
      else this.labels.set(data.key, data.label)
    }
    if (type === "trunk.set") this.trunks.push(data.sessionID)
    const branch = this.branches.get(data.sessionID)
    if (type === "branch.renamed" && branch) this.branches.set(branch.session, { ...branch, name: data.name })
    if (type === "branch.named" && branch) {
      this.branches.set(branch.session, { ...branch, name: data.name, model: data.model ?? branch.model })
    }
    if (type === "worktree.added" && branch)
      this.branches.set(branch.session, { ...branch, worktree: { id: data.worktree, path: data.path } })
    if (type === "race.limited" && branch) this.branches.set(branch.session, { ...branch, reachedLimit: true })
  }

  private enter(race: LineOf<"race.started">): void {
    for (const branch of race.data.branches.flatMap((session) => this.branches.get(session) ?? [])) {
      const status = branch.status === "open" && !this.isActive(race) ? "abandoned" : branch.status
      this.branches.set(branch.session, { ...branch, status, limit: race.data.limit })
    }
  }
}

function outcome({ type, data }: ClosingLine, session: string): Pick<Branch, "status" | "closedAt" | "note"> {
  if (type === "branch.closed") return { status: "discarded", closedAt: data.through, note: data.note }
  const loser = data.losers.find((candidate) => candidate.branchID === session)
  if (loser) return { status: "rejected", closedAt: loser.through, note: loser.reason }
  return { status: "squashed", closedAt: data.through }
}
