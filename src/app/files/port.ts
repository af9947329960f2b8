import type { Changes, FileChange, Patch } from "../../core/index.ts"

/**
 * The saved files of the folder where the server runs. Arguments and answers are plain JSON, and paths are relative
 * to the top of the repository. A "no" is a `Refusal`. Without git or a repository, the first five methods, `changes`,
 * `diffs` and `forget` do nothing, `preview` gives no plan, and the others refuse with the sentence of `status`.
 */
export interface Files {
  /** Captures beside the turn. It may be called at each request of a turn. It never rejects: `status` has the fault. */
  turnStarted(tree: string, session: string, turn: string): Promise<void>
  /** For a session that went idle. It never rejects. */
  turnEnded(session: string): Promise<void>
  /** Await it before a tool that may write. It gives a capture up to a second, but not a large project's first. */
  beforeWrite(): Promise<void>
  /**
   * What the disk holds now becomes the files of a session, or of a source and then its forks. If the disk holds another
   * branch's work, the forks get the source's files instead. It never rejects.
   */
  adopt(tree: string, sessions: readonly string[]): Promise<void>
  /**
   * News for the user, each given once: that files are copied and where, a fault, or that a swap was taken back after a
   * crash. It takes such a swap back if nothing has yet, so call it at start-up too.
   */
  notices(): Promise<readonly string[]>

  status(): Promise<FilesStatus>
  /** Writes nothing in the project. `undefined` when no files were saved for the goal. */
  preview(goal: Goal): Promise<Plan | undefined>
  /** The only operation that writes the user's files. It does all of its plan, or refuses and does none. */
  apply(goal: Goal, consent: Consent): Promise<Swap>

  /** One answer for each subject, `null` where nothing was saved. */
  changes(tree: string, subjects: readonly Subject[]): Promise<readonly (Changes | null)[]>
  /** All files of the subject, or the one at `path`, which may then be longer. */
  patches(tree: string, subject: Subject, path?: string): Promise<readonly Patch[]>
  /** For a file that others may read. Only the first `most` subjects that changed something get an answer. */
  diffs(tree: string, subjects: readonly Subject[], most: number): Promise<Diffs>

  /** Swaps that replaced something, newest first. */
  kept(): Promise<readonly Kept[]>
  /** Drops what swaps replaced or, with `everything`, every state. Without `apply` it only says what would go. */
  clear(options: { everything?: boolean; apply: boolean }): Promise<Cleared>
  /** Takes a file or folder, named from the server's folder or the top, out of every state, and never saves it again. */
  erase(path: string, options: { apply: boolean }): Promise<Erased>
  /** Drops the states of a tree whose last session is gone. */
  forget(tree: string): Promise<void>
}

/** The methods that a TUI half calls through the channel. */
export const SHARED_METHODS = [
  "adopt",
  "status",
  "preview",
  "apply",
  "changes",
  "patches",
  "diffs",
  "kept",
  "clear",
  "erase",
] as const

export type SharedFiles = Pick<Files, (typeof SHARED_METHODS)[number]>

/** A point in a conversation. */
export interface Place {
  /** The sessions from the root down to the one meant, since a fork's early turns ran in its ancestors. */
  readonly lineage: readonly string[]
  /** The key of a turn's prompt. For a tip, that of the session's last turn, or `null` if it has none. */
  readonly turn: string | null
  /** Where a compaction hides that turn: the compaction's time. */
  readonly compactedAt?: number
  /** A tip is the end of the turn, or what became the session's files after it, as by a merge. */
  readonly at: "start" | "end" | "tip"
}

export type Goal =
  | { readonly kind: "place"; readonly tree: string; readonly place: Place }
  | MergeGoal
  | HostGoal
  /** Reverses one swap and keeps later work. To redo, undo the swap that the undo made. */
  | { readonly kind: "undo"; readonly swap: string }
  /** Puts the files that a swap touched back as they were before it, over any later work. */
  | { readonly kind: "restore"; readonly swap: string }

export interface MergeGoal {
  readonly kind: "merge"
  readonly tree: string
  readonly winner: Place
  readonly into: Place
  /** The sessions that close as losers, and the branches that were merged into them. */
  readonly rivals: readonly string[]
  /** The branches that were merged into the winner. */
  readonly merged?: readonly string[]
}

/** For turns from before our first capture. OpenCode's snapshots are not the disk's bytes, so only differences count. */
export interface HostGoal {
  readonly kind: "host"
  readonly tree: string
  /** Pairs of snapshot ids, applied in order. To take a turn back, go from its end to its start. */
  readonly steps: readonly { readonly from: string; readonly to: string }[]
  /** Where to go first. Without it, the steps are merged onto the present. */
  readonly via?: Place
}

export interface Consent {
  /** The session in which the user asked. */
  readonly session: string
  /** What the list of kept states calls the swap, such as `switch to redis`. */
  readonly label: string
  /** The id of the plan that the user saw. If the plan is no longer that, the swap is refused. */
  readonly plan?: string
  /** Write conflict markers. Without it a conflict is a refusal. */
  readonly markers?: boolean
  /** The user stays in `session`, so the files do not become those of the goal's session. */
  readonly filesOnly?: boolean
}

export interface Conflict {
  readonly path: string
  /** Only `text` gets markers. A binary file stays as it is on disk, and of `modify/delete` the changed side stays. */
  readonly kind: "text" | "binary" | "modify/delete" | "path"
}

/** A file that the store neither saves nor touches. A folder's path ends in a slash. */
export interface Uncovered {
  readonly path: string
  readonly why: "ignored" | "large" | "many" | "nested" | "unreadable" | "erased" | "ours" | "blocked"
}

export interface Plan {
  readonly id: string
  /** What would happen to the disk. Empty when it does not differ. */
  readonly files: readonly FileChange[]
  /** Those of `files` that hold a change which no turn of this tree made, and which would be replaced. */
  readonly byHand: readonly string[]
  /** Files of the goal that will not be written. */
  readonly skipped: readonly Uncovered[]
  /** Ignored files that the user's own git would offer to add afterwards, since a `.gitignore` changes. */
  readonly exposed: readonly string[]
  readonly conflicts: readonly Conflict[]
  /** Files in which a merge cannot tell a rival's work from the rest. */
  readonly uncertain: readonly string[]
  /** The repository is on another commit than when the goal's files were saved. */
  readonly headMoved: boolean
}

export interface Swap {
  /** All that a journal line needs in order to undo it. */
  readonly id: string
  readonly plan: Plan
}

/** One turn, or else the turns that the last session of `lineage` ran itself, later than the turn `after` if given. */
export interface Subject {
  readonly lineage: readonly string[]
  readonly turn?: string
  readonly after?: string
}

export interface Diffs {
  /** `place` is the subject's. A file that the user's repository does not track comes without its text. */
  readonly found: readonly { place: number; uncertain: boolean; files: readonly (Patch & { untracked: boolean })[] }[]
  /** Later subjects changed something too. */
  readonly hasMore: boolean
}

export interface Kept {
  readonly swap: string
  readonly at: number
  readonly label: string
  readonly folder: string
  /** Whether it was made in this folder, the only one where it can be undone or restored. */
  readonly here: boolean
  readonly paths: readonly string[]
}

export interface Cleared {
  readonly kept: readonly Kept[]
  /** How many trees lose their turns' states. */
  readonly trees: number
  /** The store's size: before for a preview, and after otherwise. */
  readonly bytes: number
}

export interface Erased {
  readonly paths: readonly string[]
  readonly states: number
}

export type FilesStatus =
  | { readonly available: false; readonly reason: string }
  | {
      readonly available: true
      /** The top of the repository. */
      readonly root: string
      readonly store: string
      readonly bytes: number
      readonly kept: number
      /** The trees that have states. One whose sessions were deleted while the plugin was off is still here. */
      readonly trees: readonly string[]
      /** As of the last capture, without what the repository ignores now. */
      readonly uncovered: readonly Uncovered[]
      /** Why the last capture failed, if it did. */
      readonly fault?: string
    }

export interface Limits {
  readonly fileBytes: number
  readonly files: number
  /** The most that one capture adds. */
  readonly captureBytes: number
  /** The longest that a tool waits for a capture. A model takes longer to answer, so it is rare to wait at all. */
  readonly waitMs: number
}

export const FILE_LIMITS: Limits = { fileBytes: 10 * 2 ** 20, files: 100_000, captureBytes: 2 * 2 ** 30, waitMs: 1000 }
