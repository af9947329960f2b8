import { start } from "../../../tui/start.ts"
import type { TuiContext } from "../types.ts"
import { connectV2 } from "./connect.ts"
import { shellOf } from "./shell.ts"

/** Returns the function that V2 calls to unload the plugin. */
export const startV2 = (ctx: TuiContext): (() => void) => start(shellOf(ctx), connectV2(ctx))
