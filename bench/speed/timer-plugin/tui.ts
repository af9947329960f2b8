import type Half from "../../../src/tui.ts"
import { timed } from "./timed.ts"

const load = async () => (await import("../../../src/tui.ts")).default

/** The real TUI half, with a clock around its loading. */
export default {
  id: "timer-plugin",
  tui: timed("tui", async (...args: Parameters<typeof Half.tui>) => (await load()).tui(...args)),
  setup: timed("tui", async (...args: Parameters<typeof Half.setup>) => (await load()).setup(...args)),
}
