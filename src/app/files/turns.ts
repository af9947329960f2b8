import { setTimeout } from "node:timers/promises"
import QuickLRU from "quick-lru"
import { callsOf, startsTurn, tipOf } from "../../core/index.ts"
import { isAtWork } from "../activity.ts"
import type { LocalJournalService } from "../journal/local-service.ts"
import type { Host, ModelRequest } from "../ports.ts"
import { awaitsFilesNote, goalAt, lastTurnOf } from "./places.ts"
import type { Files } from "./port.ts"
import { differenceNote } from "./wording.ts"

/** The longest that a prompt waits to learn whether the disk differs. After that, the next prompt asks again. */
const NOTE_WAIT_MS = 3000

/** Tells the file store when turns start and end, and the model when the disk is not as it left it. Nothing rejects. */
export class TurnFiles {
  /** The prompt that each running session is answering. */
  private readonly running = new Map<string, string>()
  /** By tree, the session that was last prompted. */
  private readonly latest = new QuickLRU<string, string>({ maxSize: 1000 })

  constructor(
    private readonly host: Host,
    private readonly journals: LocalJournalService,
  ) {}

  /** Call it before each request is shaped, since it may add a note to it. */
  requested(request: ModelRequest): Promise<void> {
    const { session, purpose, entries } = request
    const at = entries.findLastIndex(startsTurn)
    const turn = entries[at]?.key
    return this.withFiles(async (files) => {
      if (purpose !== "turn" || turn === undefined || this.running.get(session) === turn) return
      this.running.set(session, turn)
      // A subagent's changes belong to the turn that started it.
      if ((await this.host.session(session))?.parentID) return
      const tree = await this.journals.treeOrLastKnown(session)
      const isOwed = awaitsFilesNote(tree, session)
      // OpenCode's own forks and list of sessions also lead from branch to branch, and bring no files.
      const hasMoved = tree.branches.size > 0 && this.latest.get(tree.id) !== session
      // After a reload, the first request that we see may come from the middle of a turn.
      const isUnderWay = callsOf(entries.slice(at)).length > 0
      this.latest.set(tree.id, session)
      try {
        if (isOwed || (hasMoved && !isUnderWay)) await this.note(files, request, at, isOwed)
      } finally {
        void files.turnStarted(tree.id, session, turn)
      }
    })
  }

  beforeTool(): Promise<void> {
    return this.withFiles((files) => files.beforeWrite())
  }

  /** A turn lasts while its subagents run, so the end of one of those can be the end of the turn. */
  async idle(session: string): Promise<void> {
    if (!(await this.endIfOver(session))) return
    const parent = this.running.size > 0 && (await this.host.session(session).catch(() => undefined))?.parentID
    if (parent) await this.idle(parent)
  }

  /** The report of an idle session can arrive after its next turn has begun. */
  private async endIfOver(session: string): Promise<boolean> {
    const turn = this.running.get(session)
    if (turn === undefined) return true
    if ((await isAtWork(this.host, session).catch(() => false)) || this.running.get(session) !== turn) return false
    await this.end(session)
    return true
  }

  end(session: string): Promise<void> {
    this.running.delete(session)
    return this.withFiles(async (files) => {
      await files.turnEnded(session)
      await this.tellNews(session)
    })
  }

  async endAll(): Promise<void> {
    await Promise.all([...this.running.keys()].map((session) => this.end(session)))
  }

  /** At start-up this also takes back a swap that a crash cut short. */
  tellNews(session?: string): Promise<void> {
    return this.withFiles(async (files) => {
      for (const text of await files.notices()) this.journals.tellOnce(session, text)
    })
  }

  private async note(files: Files, { session, entries }: ModelRequest, prompt: number, isOwed: boolean): Promise<void> {
    const before = entries.slice(0, prompt)
    const tree = await this.journals.tree(session)
    async function compare() {
      // Where nothing is saved yet, a preview would wait for the project's first capture.
      const last = { lineage: tree.pathTo(session), turn: lastTurnOf(before) ?? undefined }
      const isSaved = isOwed || (await files.changes(tree.id, [last]))[0]
      return isSaved ? files.preview(goalAt({ tree, id: session }, before)) : undefined
    }
    const plan = await Promise.race([compare(), setTimeout(NOTE_WAIT_MS, "late" as const, { ref: false })])
    if (plan === "late") return
    const edits = differenceNote(plan, tipOf(before))
    if (edits.length === 0 && !isOwed) return
    const data = { sessionID: session, tip: tipOf(entries), edits }
    await this.journals.commit({ type: "files.noted", data }, "server")
  }

  private async withFiles(task: (files: Files) => Promise<void>): Promise<void> {
    try {
      const files = await this.journals.files()
      if (files) await task(files)
    } catch (error) {
      this.journals.fault(undefined, error, "The files could not be followed")
    }
  }
}
