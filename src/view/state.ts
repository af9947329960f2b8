import type {
  Changes,
  ChangesOf,
  CommandInfo,
  CropMark,
  Grouping,
  Intent,
  Key,
  Patch,
  Session,
  TreeSnapshot,
  UserEntry,
} from "../core/index.ts"
import type { Outline, Shape } from "./outline/outline.ts"
import type { Item } from "./outline/row.ts"
import type { Scale } from "./outline/strip.ts"
import type { Role } from "./terminal/line.ts"

/**
 * The whole state of the screen. It does not change: `press` gives a new one, with an `Effect` for whatever has to
 * happen outside, and `render` turns one into lines. Handlers set only what the user chose, and `layOut` then brings
 * the outline and the cursor into line with that.
 */
export interface View {
  readonly snapshot: TreeSnapshot
  /** The snapshot's current session. */
  readonly session: Session
  readonly commands: readonly CommandInfo[]
  readonly width: number
  readonly height: number
  readonly shape: Shape
  /** Follows from the snapshot and the shape. */
  readonly outline: Outline
  readonly cursor: Cursor
  readonly mode: Mode
  readonly pane: Pane
  readonly lanes: { readonly scale: Scale | "context" | "off"; readonly start: number | undefined }
  /** The pane that PgUp and PgDn scroll. */
  readonly reader: {
    readonly kind: "none" | "inspector" | "full" | "help" | "diff"
    readonly offset: number
    readonly patches?: readonly Patch[]
  }
  /** What turns and branches did to files, by `changesKey`. It arrives for the rows on show. */
  readonly changes: ReadonlyMap<string, Changes>
  /** Show what the model is sent in place of the originals. */
  readonly asSent: boolean
  /** The last search, which `n` goes on with after it is cleared. */
  readonly lastQuery: string
  readonly notice: Notice | undefined
  /** What a flow is waiting for. */
  readonly progress: string | undefined
}

export interface Cursor {
  readonly index: number
  /** The index of the first row on show. */
  readonly top: number
  /** Where the user left it. A filter or a fold may hide that row for a while. */
  readonly on: Item | undefined
  /** It stays on the newest row until the user moves it. */
  readonly following: boolean
}

export type Mode =
  | { readonly kind: "browse" }
  /** Typing a query, to go back to `from` afterwards. */
  | { readonly kind: "search"; readonly from: Mode }
  | CropMode
  /** Choosing rows to summarize, from this one to the cursor. */
  | { readonly kind: "range"; readonly start: Item }

export interface CropMode {
  readonly kind: "crop"
  readonly unit: "result" | "turn" | "step"
  readonly marks: ReadonlySet<CropMark>
  /** A protected result that has been marked once, and takes a second press. */
  readonly armed?: Key
}

export type Pane =
  { readonly kind: "tree" } | ConsumersPane | StretchPane | { readonly kind: "decisions"; readonly index: number }

export interface ConsumersPane {
  readonly kind: "consumers"
  readonly by: Grouping
  readonly index: number
  readonly opened: ReadonlySet<string>
}

/** Choosing the lines of a prompt to crop, to go back to `from` afterwards. */
export interface StretchPane {
  readonly kind: "stretch"
  readonly entry: UserEntry
  /** The offset of each line. */
  readonly starts: readonly number[]
  readonly first: number
  readonly last: number
  readonly moving: "first" | "last"
  readonly from: Pane
}

export const TREE: Pane = { kind: "tree" }

interface Notice {
  readonly text: string
  readonly tone: Role
  /** In place of the tone's own. */
  readonly glyph?: string
}

/** What a key asks of the world outside the view. */
export type Effect =
  | { readonly kind: "close" }
  | { readonly kind: "copy"; readonly text: string }
  | { readonly kind: "diff"; readonly of: ChangesOf }
  | { readonly kind: "command"; readonly id: string }
  | { readonly kind: "intent"; readonly intent: Intent }

export interface Outcome {
  readonly view: View
  readonly effect?: Effect
}

/** By command id. A handler returns `undefined` to leave the command to the next set. */
export type Handlers = Readonly<Record<string, (view: View) => View | Outcome | undefined>>

export const itemAt = (view: View): Item | undefined => view.outline.items[view.cursor.index]

export const saying = (view: View, text: string, tone: Role = "info"): View => ({ ...view, notice: { text, tone } })

export const refusing = (view: View, text: string): View => saying(view, text, "warning")

export const intending = (view: View, intent: Intent): Outcome => ({ view, effect: { kind: "intent", intent } })

export const reshaped = (view: View, change: Partial<Shape>): View => ({ ...view, shape: { ...view.shape, ...change } })

/** The marks, also while a search is being typed over them. */
export function cropModeOf({ mode }: View): CropMode | undefined {
  const under = mode.kind === "search" ? mode.from : mode
  return under.kind === "crop" ? under : undefined
}

export const marksIn = (view: View): CropMark[] => [...(cropModeOf(view)?.marks ?? [])]

export const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(value, most))

export const reading = (view: View, kind: View["reader"]["kind"]): View => ({ ...view, reader: { kind, offset: 0 } })

export const WHEEL_LINES = 3
