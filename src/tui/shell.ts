import type { JournalService } from "../app/journal/service.ts"
import type { Choice, LiveHost, Tone } from "../app/ports.ts"
import { cleanText } from "../core/format.ts"
import type { Colour, Element, Renderer } from "./opentui.ts"

/** The host's TUI, as the screen sees it. What is added while a component is built is removed with that component. */
export interface Shell {
  readonly renderer: Renderer
  /** Reactive. */
  theme(): Theme

  /** Runs `build` where keys and commands can be added for as long as the TUI lives. Returns its undoing. */
  mount(build: () => void): () => void

  /** The session on show, if one is. Reactive. */
  session(): string | undefined
  showSession(id: string): void
  /** Fills the terminal. Returns a function that goes back to what was there. */
  showPage(build: () => Element): () => void
  /** Fills every place. V1 misses slots that are added after its start, so this is called once and at once. */
  addWidgets(build: Widget): void

  /** Reactive. */
  addKeys(scope: KeyScope, bindings: () => readonly Binding[]): void
  /** Lists commands in the palette and in slash completion. Reactive. */
  addCommands(commands: () => readonly PaletteCommand[]): void

  toast(text: string, tone: Tone, durationMs: number): void
  readonly dialogs: Dialogs
  /** Reports a session that the user has begun to compact. Returns a function that stops it. */
  onManualCompaction(listener: (session: string) => void): () => void
}

/** One at a time: a new one closes the last. */
export interface Dialogs {
  isOpen(): boolean
  /** `onClose` is called however it ends. */
  show(build: () => Element, size: DialogSize, onClose: () => void): void
  close(): void
  /** The most rows that a dialog can have in a terminal of this height. */
  rows(height: number): number
  prompt(title: string, options: { placeholder?: string; value?: string }): Promise<string | undefined>
  /** The host's own list, which filters as the user types. */
  select<T>(title: string, choices: readonly Choice<T>[]): Promise<T | undefined>
}

/** Their widths, which are the same on both hosts. */
export const DIALOG_WIDTHS = { medium: 60, large: 88, xlarge: 116 } as const
export type DialogSize = keyof typeof DIALOG_WIDTHS

export const PLACES = ["card", "gauge", "status", "sidebar"] as const
export type Place = (typeof PLACES)[number]

/** `width` is the room that the host leaves there. Both it and `session` are reactive. */
export type Widget = (place: Place, session: () => string | undefined, width: () => number) => Element

const SIDEBAR_FROM = 120
const SIDEBAR_WIDTH = 42

/** Both hosts show their sidebar by themselves in a wide terminal. */
export const chatWidth = (columns: number): number => columns - 4 - (columns > SIDEBAR_FROM ? SIDEBAR_WIDTH : 0)
export const sidebarWidth = (): number => SIDEBAR_WIDTH - 6

/** Keys of a `page` are silent under a dialog. Those for `anywhere` are tried before the host's own. */
export type KeyScope = "page" | "dialog" | "anywhere"

/** How both hosts' keymaps express the scopes. With no mode, a layer is always live. */
export const KEY_LAYERS: Record<KeyScope, { readonly mode?: string; readonly priority: number }> = {
  page: { mode: "base", priority: 100 },
  dialog: { mode: "modal", priority: 100 },
  anywhere: { priority: 1000 },
}

export interface Binding {
  readonly key: string
  /** Returns `false` to pass the key on. */
  run(): unknown
}

export interface PaletteCommand {
  readonly id: string
  readonly title: string
  readonly description: string
  readonly keys: readonly string[]
  /** Its slash command, then its aliases. */
  readonly slash: readonly string[]
  readonly takesArguments: boolean
  run(argumentText: string): void
}

export const PALETTE_GROUP = "Context"

export type Theme = Readonly<Record<ThemeColour, Colour>>

export type ThemeColour =
  "text" | "muted" | "border" | "background" | "selection" | "primary" | "secondary" | "accent" | Tone

/** What the TUI half reads from. */
export interface Sources {
  readonly host: LiveHost
  readonly journals: JournalService
}

const LEAST_MS = 2500
const MS_PER_CHARACTER = 45

/** Stays for as long as it takes to read. */
export const toast = (shell: Shell, text: string, tone: Tone): void =>
  shell.toast(cleanText(text), tone, LEAST_MS + text.length * MS_PER_CHARACTER)
