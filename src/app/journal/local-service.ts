import QuickLRU from "quick-lru"
import {
  type Action,
  excerpt,
  isAutomatic,
  isClosing,
  isPurge,
  type JournalLine,
  Listeners,
  listSome,
  type PromptParts,
  quietly,
  type SessionInfo,
  Tree,
  type TreeOverview,
} from "../../core/index.ts"
import { messageOf, Refusal } from "../errors.ts"
import type { Files } from "../files/port.ts"
import type { Host } from "../ports.ts"
import { type Worktrees, worktreesThrough } from "../worktrees/port.ts"
import { ForkDiscovery } from "./fork-discovery.ts"
import { type Notice, Notices } from "./notices.ts"
import type { About, Fault, JournalEvent, JournalService, JournalStore, NoticeReader } from "./service.ts"
import { stampOn } from "./stamp.ts"
import { Stamper } from "./stamper.ts"
import { lineFor, TreeCache } from "./tree-cache.ts"

const OVERTAKEN = "Someone else changed this first, so nothing was done. Open /tree to see how it stands."
const NO_WORKTREES = worktreesThrough(async (method) => {
  if (method === "list") return []
  throw new Refusal("Worktrees need the server half. Add the plugin to the server's opencode.json.")
})
const LONGEST_CAUSE = 300

/** The service over the journal files themselves. */
export class LocalJournalService implements JournalService {
  private readonly trees: TreeCache
  private readonly forks: ForkDiscovery
  private readonly stamper: Stamper
  private readonly notices: Notices
  private readonly listeners = new Listeners<JournalEvent>()
  readonly onEvent = this.listeners.add
  private readonly told = new QuickLRU<string, true>({ maxSize: 200 })
  private readonly inspected = new WeakSet<Tree>()
  /** Few, since each holds a system prompt. */
  private readonly prompts = new QuickLRU<string, () => Promise<PromptParts>>({ maxSize: 16 })

  constructor(
    private readonly host: Host,
    private readonly store: JournalStore,
    private facts: About,
    readonly files: (session?: string) => Promise<Files | undefined> = async () => undefined,
    readonly worktrees: () => Worktrees = () => NO_WORKTREES,
  ) {
    this.trees = new TreeCache(store)
    this.notices = new Notices(store.notices)
    this.stamper = new Stamper(host, this.trees)
    this.forks = new ForkDiscovery(host, this.trees, this.stamper, (session) =>
      this.tellOnce(
        session,
        "This tree's journal is missing. Branches and records are rebuilt from OpenCode's data; crops, prunes and labels are gone.",
      ),
    )
  }

  async about(_session?: string, tuiVersion?: string): Promise<About> {
    if (tuiVersion) this.facts = { ...this.facts, tuiVersion }
    return { ...this.facts, savesFiles: (await this.files().catch(() => undefined)) !== undefined }
  }

  async tree(session: string): Promise<Tree> {
    const tree = this.trees.tree(await this.forks.treeOf(session))
    if (!this.inspected.has(tree)) {
      this.inspected.add(tree)
      const { damaged, newerFormat, path } = this.store.health(tree.id)
      if (newerFormat)
        this.tellOnce(
          session,
          "A newer release wrote to this tree's journal. Update opencode-context-tree to apply all of it.",
        )
      else if (damaged.length > 0)
        this.tellOnce(
          session,
          `Skipped damaged lines in ${path}: ${listSome(damaged.map(String), 5)}. The rest applies.`,
        )
    }
    return tree
  }

  /** For a request: a journal that cannot be read just now must not bring back what was cropped. */
  async treeOrLastKnown(session: string): Promise<Tree> {
    try {
      return await this.tree(session)
    } catch (error) {
      const known = this.trees.lastFolded(session)
      if (!known) throw error
      this.fault(session, error, "The journal cannot be read, so edits apply as they last stood")
      return known
    }
  }

  treeNamed(id: string): Tree {
    return this.trees.tree(id)
  }

  async wholeTree(session: string): Promise<Tree> {
    const [id, sessions] = [await this.forks.treeOf(session), await this.host.sessions(session)]
    await this.forks.gather(id, sessions)
    await this.stamper.retitle(id, sessions)
    return this.tree(session)
  }

  async commit(action: Action, actor: JournalLine["actor"]): Promise<{ line: JournalLine; tree: Tree }> {
    const session = action.data.sessionID
    const id = await this.forks.treeOf(action.type === "branch.opened" ? action.data.parentSessionID : session)
    if (action.type === "branch.opened") await this.forks.place(session, id)

    const before = this.trees.tree(id)
    const line = lineFor(action, actor, before.stored)
    // A line that would not count is left out. Only a race with another process can still write one.
    if (!isAutomatic(line) && !new Tree(id, [...before.stored, line]).has(line.id)) throw new Refusal(OVERTAKEN)
    this.store.append(line, id)
    const tree = this.trees.tree(id)
    if (!tree.has(line.id)) throw new Refusal(OVERTAKEN)

    if (isPurge(line)) {
      const erased = line.data.edits.flatMap((edit) => (edit.kind === "stub" ? edit.key : []))
      this.store.archive.remove(id, erased)
    }

    const isNaming = "name" in line.data && line.data.name !== undefined && !isClosing(line)
    const stamped = this.stamper
      .updateChanged(before, tree, isNaming ? session : undefined)
      .then(() => this.stamper.update(id, session))
    if (!isAutomatic(line)) await stamped
    this.listeners.emit({ kind: "changed", tree: id, session, type: line.type })
    return { line, tree }
  }

  async health(session: string) {
    return { ...this.store.health(await this.forks.treeOf(session)), archive: this.store.archive.size() }
  }

  async faults(session: string): Promise<Fault[]> {
    return this.notices
      .all()
      .filter((notice) => notice.session === session || notice.directory === this.host.directory)
      .flatMap(({ session, at, cause }) => (cause === undefined ? [] : { session, at, cause }))
  }

  async takeNotices(session: string, reader: NoticeReader): Promise<string[]> {
    const shownIn = reader === "command" ? "command" : "tui"
    const waiting = () => this.notices.all().filter((notice) => notice.shownIn !== "tui" && notice.shownIn !== shownIn)
    const wanted = new Set<string>()
    for (const notice of waiting()) if (await this.concerns(notice, session, reader)) wanted.add(notice.id)
    // Read again, since another call may have taken some meanwhile.
    const taken = waiting().filter(({ id }) => wanted.has(id))
    for (const notice of taken) this.notices.markShown(notice, shownIn)
    return [...new Set(taken.map(({ text }) => text))]
  }

  async prompt(session: string): Promise<PromptParts | undefined> {
    return this.prompts
      .get(session)?.()
      .catch(() => undefined)
  }

  projectTrees(session: string | undefined): Promise<TreeOverview[]> {
    return import("./overview.ts").then(({ overviewOf }) =>
      overviewOf(this.host, this.store, this.worktrees(), session),
    )
  }

  async saveExport(session: string, path: string, text: string) {
    return this.store.saveExport(path, text, (await this.host.session(session))?.directory)
  }

  sawPrompt(session: string, read: () => Promise<PromptParts>): void {
    this.prompts.set(session, read)
  }

  /** If no TUI shows the session, the notice waits for one, and for the next `/ctree` answer. */
  tellOnce(session: string | undefined, text: string): void {
    this.tell(session, text)
  }

  /** Tells the user once, and keeps the cause for the doctor. `effect` says what it cost them. It never throws. */
  fault(session: string | undefined, error: unknown, effect?: string): void {
    const cause = excerpt(messageOf(error), LONGEST_CAUSE) || "no cause was given"
    const stack = error instanceof Error ? error.stack?.split("\n").filter((row) => /^\s+at /.test(row)) : undefined
    if (this.facts.options.debug) quietly(() => this.store.log({ event: "fault", session, cause, stack }))
    const cost = effect ?? (session ? "Context tree failed, so a request may lack some edits" : "Context tree failed")
    this.tell(session, `${cost} (${cause}). Run /ctree doctor.`, cause)
  }

  /** For a host that records no fork's origin. */
  async stamp(session: string): Promise<void> {
    await this.stamper.update(await this.forks.treeOf(session), session)
  }

  sessionCreated(session: string): Promise<void> {
    return this.forks.claim(session)
  }

  /** Keeps the session's place in the tree. The journal goes with the last session. */
  async sessionDeleted(deleted: SessionInfo | string): Promise<void> {
    const session = typeof deleted === "string" ? deleted : deleted.id
    const id = await this.forks.formerTreeOf(
      session,
      typeof deleted === "string" || deleted.parentID ? undefined : stampOn(deleted),
    )
    quietly(() => this.store.sessions.remove(session))
    for (const notice of this.notices.all()) if (notice.session === session) this.notices.remove(notice)
    const forgetFiles = async () => (await this.files())?.forget(id)
    if (this.trees.isMissing(id)) return id === session ? forgetFiles() : undefined
    if (!(await this.forks.isInUse(id, session))) {
      this.store.remove(id)
      return forgetFiles()
    }
    if (this.trees.tree(id).forgotten.has(session)) return
    const before = this.trees.tree(id)
    this.trees.derive(
      lineFor({ type: "session.forgotten", data: { sessionID: session, tip: null, edits: [] } }, "server"),
      id,
    )
    this.listeners.emit({ kind: "changed", tree: id, session, type: "session.forgotten" })
    await this.stamper.updateChanged(before, this.trees.tree(id))
  }

  private tell(session: string | undefined, text: string, cause?: string): void {
    const subject = `${session} ${text}`
    const isRepeat = this.told.has(subject)
    if (isRepeat && cause === undefined) return
    this.told.set(subject, true)
    this.notices.add({ session, directory: this.host.directory, text, cause }, isRepeat)
    if (!isRepeat) this.listeners.emit({ kind: "notice", session, text })
  }

  private async concerns(notice: Notice, session: string, reader: NoticeReader): Promise<boolean> {
    if (notice.session === session) return true
    if (notice.session === undefined) return notice.directory === this.host.directory
    const tree = reader === "tree" ? await this.tree(session).catch(() => undefined) : undefined
    const shown = tree ? tree.sessions : [session]
    if (shown.includes(notice.session)) return true
    if (notice.directory !== this.host.directory) return false
    // Few people open a subagent's session, so its notices go to the one that started it.
    const parent = (await this.host.session(notice.session).catch(() => undefined))?.parentID
    return parent !== undefined && this.concerns({ ...notice, session: parent }, session, reader)
  }
}
