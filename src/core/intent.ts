import type { EditId } from "./edit.ts"
import type { Key } from "./key.ts"

/** What the user asks for from a row of the screen. The view makes it and a flow carries it out. */
export type Intent =
  /** To a message or result of a session or, without a key, to its tip. */
  | { readonly kind: "jump"; readonly session: string; readonly key?: Key }
  /** In the current session: results by their keys, turns by their user message's. */
  | { readonly kind: "crop"; readonly marks: readonly Key[] }
  /** Takes edits of the current session back. A record's merge is undone whole. */
  | { readonly kind: "restore"; readonly edits: readonly EditId[] }
  | { readonly kind: "label"; readonly key: Key }
  /** Pins or unpins a message, a result or, by its edit's id, a block that a later block took in. */
  | { readonly kind: "pin"; readonly target: Key | EditId }
  /** Puts a confirmed summary in place of these messages of the current session, both included. */
  | { readonly kind: "summarize"; readonly from: Key; readonly to: Key }
