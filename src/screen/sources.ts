import type { Keeper } from "../app/journal/keeper.ts"
import type { LiveHost } from "../app/ports.ts"

/** What the TUI half reads from. */
export interface Sources {
  readonly host: LiveHost
  readonly keeper: Keeper
}
