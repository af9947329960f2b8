import type { Action, JournalLine, Options, PromptParts, Tree, TreeOverview } from "../../core/index.ts"
import type { ArchiveStore } from "../archive.ts"
import type { SharedFiles } from "../files/port.ts"
import type { Worktrees } from "../worktrees/port.ts"
import type { NoticeStore } from "./notices.ts"
import type { SummaryStore } from "./summaries.ts"

/** Holds the journals and the options. Flows use it alike in the server half and, through the channel, in the TUI. */
export interface JournalService {
  /** As they are in the session's directory. A TUI half gives its version, for the doctor. */
  about(session: string, tuiVersion?: string): Promise<About>
  /** The tree that a session is in. It is the same object until the journal changes. */
  tree(session: string): Promise<Tree>
  /** The same, after adopting every native fork in the family, which needs the host's session list. */
  wholeTree(session: string): Promise<Tree>
  /** Every tree of the session's project or, without a session, of the TUI's. */
  projectTrees(session: string | undefined): Promise<readonly TreeOverview[]>
  /** Appends one line. Refuses if its precondition no longer holds. */
  commit(action: Action, actor: JournalLine["actor"]): Promise<{ line: JournalLine; tree: Tree }>
  health(session: string): Promise<JournalHealth & { archive: ReturnType<ArchiveStore["size"]> }>
  /** The last week's faults in this session and elsewhere in its folder, oldest first. */
  faults(session: string): Promise<readonly Fault[]>
  /** The notices that wait for this reader. They count as shown from then on. */
  takeNotices(session: string, reader: NoticeReader): Promise<readonly string[]>
  prompt(session: string): Promise<PromptParts | undefined>
  /** Writes an export on the server's disk, from the session's directory. */
  saveExport(session: string, path: string, text: string): Promise<SavedExport>
  /** The saved files of the session's folder, on the server. `undefined` where they are turned off. */
  files(session: string): Promise<SharedFiles | undefined>
  /** The worktrees of the session's repository, on the server. */
  worktrees(session: string): Worktrees
  onEvent(listener: (event: JournalEvent) => void): () => void
}

/** A TUI that shows the session, one that shows its tree, or the answer to a `/ctree` command. */
export type NoticeReader = "session" | "tree" | "command"

/** In a session's directory. It ignores itself, and files go there unless the user names a place. */
export const EXPORT_FOLDER = "ctree-exports"

export interface SavedExport {
  /** In full. */
  readonly path: string
  /** It is in a git repository that does not ignore it. */
  readonly couldBeCommitted: boolean
}

export interface Fault {
  readonly session?: string
  readonly at: number
  readonly cause: string
}

export interface About {
  readonly options: Options
  /** What was wrong with the options, a sentence each. */
  readonly problems: readonly string[]
  /** False in a TUI that found no server half and reads the journal files itself. */
  readonly hasServerHalf: boolean
  readonly savesFiles?: boolean
  readonly version: string
  /** Of the last TUI half that connected. */
  readonly tuiVersion?: string
}

export interface JournalHealth {
  readonly path: string
  readonly lines: number
  /** Line numbers that were skipped. */
  readonly damaged: readonly number[]
  /** How many lines only a later release can use. They are skipped without a word. */
  readonly unknown: number
  /** A later release wrote to it, so this one only reads it. */
  readonly newerFormat: boolean
  readonly writable: boolean
}

export type JournalEvent =
  | { readonly kind: "changed"; readonly tree: string; readonly session: string; readonly type: JournalLine["type"] }
  /** Something to tell the user, from the server half. */
  | { readonly kind: "notice"; readonly session?: string; readonly text: string }

export type OpenStore = (storage: Options["storage"], directory: string) => JournalStore

/** Where journals are kept. One is named by its tree's root session. */
export interface JournalStore {
  /** The same array until the journal changes. */
  read(tree: string): readonly JournalLine[]
  /** Only the lines about branches, labels and records, which are few. Nothing if the journal cannot be read. */
  skim(tree: string): readonly JournalLine[]
  append(line: JournalLine, tree: string): void
  health(tree: string): JournalHealth
  remove(tree: string): void
  /** The tree whose journal has a branch for this session. Given when the session was `created`, a new one costs no search. */
  findBranch(session: string, created?: number): string | undefined
  readonly notices: NoticeStore
  readonly archive: ArchiveStore
  readonly sessions: SummaryStore
  log(record: object): void
  saveExport(path: string, text: string, directory?: string): SavedExport
}
