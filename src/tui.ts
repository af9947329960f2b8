import type { TuiPluginApi } from "@opencode-ai/plugin/tui"
import type { TuiContext } from "./host/v2/types.ts"

/** The TUI half. V1 calls `tui` and V2 calls `setup`, and neither loads the other's adapter. */
export default {
  id: "opencode-context-tree",
  tui: async (api: TuiPluginApi) => (await import("./host/v1/tui/start.ts")).startV1(api),
  setup: async (ctx: TuiContext) => (await import("./host/v2/tui/start.ts")).startV2(ctx),
}
