import type { serveV1 } from "./host/v1/server/start.ts"
import type { serveV2 } from "./host/v2/server/start.ts"

/** V1 calls `server` and V2 calls `setup`. Each loads only its own adapter. */
export default {
  id: "opencode-context-tree",
  server: async (...args: Parameters<typeof serveV1>) => (await import("./host/v1/server/start.ts")).serveV1(...args),
  setup: async (...args: Parameters<typeof serveV2>) => (await import("./host/v2/server/start.ts")).serveV2(...args),
}
