import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import { start } from "../../../tui/start.ts"
import { connectV1 } from "./connect.ts"
import { shellOf } from "./shell.ts"

export function startV1(api: TuiPluginApi): void {
  api.lifecycle.onDispose(start(shellOf(api), connectV1(api)))
}
