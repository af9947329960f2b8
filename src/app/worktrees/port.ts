import type { FileChange, Options, Patch } from "../../core/index.ts"
import type { Place } from "../files/port.ts"
import { portOver } from "../forwarding.ts"

/**
 * The worktrees that this plugin has made of the server's repository. Any of its checkouts can answer for all of them.
 * Arguments and answers are plain JSON, and a "no" is a `Refusal`.
 */
export interface Worktrees {
  list(): Promise<readonly Worktree[]>
  /** A checkout that holds this folder's files: as they are now, or as they were at `from`. `null` if none were saved. */
  create(name: string, from?: { readonly tree: string; readonly place: Place }): Promise<Made | null>
  assign(id: string, session: string | null): Promise<void>
  /** Makes a worktree that is gone again, at the same path if the host allows, and with the files that it last had. */
  reopen(id: string): Promise<Made>
  /** Makes the folder in which its sessions wait while it is gone, on a host that needs one. */
  closedFolder(id: string): Promise<string>
  /** Waits for our server half to start in the worktree. False if it does not. */
  isServed(id: string): Promise<boolean>

  /** Saves its files, and says how they differ from those that it started with. */
  inspect(id: string): Promise<Inspection>
  patches(id: string): Promise<readonly Patch[]>
  /** From one branch's files to another's, whether or not they have worktrees. */
  between(tree: string, from: Place, to: Place): Promise<readonly Patch[]>

  /** Saves its files, and lists what a removal would take that cannot be saved. */
  losses(id: string): Promise<Losses>
  /** Refuses if more would be lost than the user has seen. */
  remove(id: string, seen: Losses): Promise<void>

  /** As the main checkout's options have it. `null` if they have none. */
  command(kind: CommandKind): Promise<ProjectCommand | null>
  /** Gives the text of the command that has this code. */
  approve(code: string): Promise<string>
  /** Refuses a command that is not approved. */
  start(id: string, kind: CommandKind): Promise<void>
  /** Answers when the command ends or after a moment, since no channel holds a call open for as long as one may run. */
  progress(id: string): Promise<{ readonly output: string; readonly outcome?: Outcome }>
  cancel(id: string): Promise<void>
}

export interface Worktree {
  readonly id: string
  readonly name: string
  /** The top of the checkout. */
  readonly path: string
  /** Where its session works, which is below `path` if OpenCode runs in a subfolder. */
  readonly directory: string
  /** The same folder in the main checkout. */
  readonly home: string
  readonly session?: string
  /** `missing` is a removal by someone else. `broken` is a folder that is not whole, as after a kill. */
  readonly state: "ready" | "removed" | "missing" | "broken"
  /** The swap that last merged its files into another checkout. */
  readonly lastMerge?: string
}

export interface Made extends Worktree {
  /** The ignored files and folders that it was given. */
  readonly copied: readonly string[]
  /** Submodules, other nested repositories and whatever else the store does not save. */
  readonly leftOut: readonly string[]
}

export interface Inspection {
  readonly files: readonly FileChange[]
  readonly check?: Outcome & { readonly stale: boolean }
}

export interface Losses {
  /** Ignored files, and others that the store does not save. A folder's path ends in a slash. */
  readonly files: readonly string[]
  /** Commits that no branch or tag has, as `id subject`. */
  readonly commits: readonly string[]
}

export type CommandKind = "setup" | "check"

export interface ProjectCommand {
  readonly text: string
  /** Stands for this very text, so that an approval can be for no other. */
  readonly code: string
  readonly approved: boolean
}

export interface Outcome {
  readonly result: "passed" | "failed" | "timed out" | "cancelled"
  /** The end of what it wrote. */
  readonly output: string
  readonly ms: number
}

/** What a server half knows at once if it runs in one of our worktrees. */
export interface WorktreeBounds {
  /** Where a file that the model wants to write belongs, if it is in another checkout of the project. */
  rightPath(path: string): string | undefined
}

export const WORKTREE_METHODS = [
  "list",
  "create",
  "assign",
  "reopen",
  "closedFolder",
  "isServed",
  "inspect",
  "patches",
  "between",
  "losses",
  "remove",
  "command",
  "approve",
  "start",
  "progress",
  "cancel",
] as const satisfies readonly (keyof Worktrees)[]

export const worktreesThrough = (call: (method: keyof Worktrees, args: unknown[]) => Promise<unknown>): Worktrees =>
  portOver<Worktrees>(WORKTREE_METHODS, call)

/** Gives the worktrees as seen from a server half's folder, and the bounds of that folder if it is one of them. */
export type OpenWorktrees = (options: Options["worktree"]) => {
  worktrees: Worktrees
  bounds?: WorktreeBounds
  dispose(): void
}
