import type { CommandInfo } from "../../core/command.ts"
import type { App } from "../app.ts"

/** A row of the command table. One without `run` is carried out by the view. */
export interface Command extends CommandInfo {
  run?(app: App, session: string, args: string): Promise<void>
}
