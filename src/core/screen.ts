import type { Activity } from "./activity.ts"
import type { EditId } from "./journal/edit.ts"
import type { Tree } from "./journal/tree.ts"
import type { Model } from "./model.ts"
import type { Options } from "./options.ts"
import type { Entry } from "./transcript/entry.ts"
import type { Key } from "./transcript/key.ts"
import type { PromptParts, SessionInfo } from "./transcript/session-info.ts"
/** A row of the command table, without what it runs. Keymaps, help and hints are all made from these. */
export interface CommandInfo {
  /** The name that the `keybinds` option uses. */
  readonly id: string
  /** A few words, for the palette and the help pane. */
  readonly title: string
  /** One sentence. */
  readonly help: string
  readonly section: "move" | "fold" | "act" | "branches" | "views"
  /** Inside the screen, as the hosts spell them: `gb`, `shift+g`, `ctrl+r`. */
  readonly keys?: readonly string[]
  /** Outside the screen. */
  readonly globalKeys?: readonly string[]
  /** Its slash command in the TUI, then its aliases. */
  readonly slash?: readonly string[]
  /** Its word after `/ctree`. */
  readonly ctree?: string
  /** Its arguments, as in `[name] [model]`. */
  readonly usage?: string
}

/** A message or result of a session or, without a key, its tip. */
export interface Destination {
  readonly session: string
  readonly key?: Key
}

/** What the user asks for from a row of the screen. The view makes it and a flow carries it out. */
export type Intent =
  /** Goes there, or starts a branch in a worktree or a race from there. */
  | ({ readonly kind: "jump" | "worktree" | "race" } & Destination)
  /** In the current session: results, parts of messages and steps by their keys, turns by their prompt's. */
  | { readonly kind: "crop"; readonly marks: readonly Key[] }
  /** Takes edits of the current session back. A record's merge is undone whole. Of a trimmed block, `only` one step. */
  | { readonly kind: "restore"; readonly edits: readonly EditId[]; readonly only?: Key }
  /** Lets the user rewrite a record, a summary or a block's summary. */
  | { readonly kind: "revise"; readonly edit: EditId }
  /** Runs a command of the table on another session of the tree. */
  | { readonly kind: "manage"; readonly command: string; readonly session: string }
  | { readonly kind: "label"; readonly key: Key }
  /** Pins or unpins a message, a result or, by its edit's id, a block that a later block took in. */
  | { readonly kind: "pin"; readonly target: Key | EditId }
  /** Puts a confirmed summary in place of these messages of the current session, both included. */
  | { readonly kind: "summarize"; readonly from: Key; readonly to: Key }

/**
 * Everything that the screen shows: what a `Session` is made from, for each session of one tree. The TUI reads it
 * from the host, and the view makes the sessions that it needs with `sessionIn`. A change gives a new snapshot, in
 * which unchanged parts keep their identity, so that what was worked out from them is not worked out again.
 */
export interface TreeSnapshot {
  readonly tree: Tree
  /** The session that the screen was opened from. */
  readonly current: string
  /** The tree's sessions that still exist. */
  readonly infos: ReadonlyMap<string, SessionInfo>
  /** As stored. Always the current session's. Other branches' and subagents' arrive when the view asks for them. */
  readonly transcripts: ReadonlyMap<string, readonly Entry[]>
  /** The sessions that are not idle. */
  readonly activities?: ReadonlyMap<string, Activity>
  readonly models: readonly Model[]
  /** Absent until the server half has seen a request of this session. */
  readonly prompt?: PromptParts
  readonly options: Options
  /** The project's folder, to shorten paths. */
  readonly directory: string
}

/** Where the screen opens. */
export type ScreenPane =
  | { readonly kind: "tree"; readonly query?: string }
  /** Every tree of the project. */
  | { readonly kind: "trees" }
  | { readonly kind: "decisions" }
  | { readonly kind: "crop"; readonly marked: readonly string[] }

/** A turn of a session, by the key of its prompt, or else all of the session's own turns. */
export interface ChangesOf {
  readonly session: string
  readonly turn?: Key
}

export const changesKey = ({ session, turn = "" }: ChangesOf): string => `${session} ${turn}`

/** Things side by side. Each cell is a list of lines. */
export interface Table {
  readonly title: string
  readonly columns: readonly string[]
  readonly rows: readonly { readonly label: string; readonly cells: readonly (readonly string[])[] }[]
}
