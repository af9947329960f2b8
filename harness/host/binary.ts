import { join, resolve } from "node:path"
import { findBinary } from "../../scripts/binaries.mjs"

export type HostKind = "v1" | "v2"

export const CHECKOUT = resolve(import.meta.dir, "../..")

/** The hosts to test on: both, or the one named by `CTREE_HOST`. */
export const HOSTS = (["v1", "v2"] as HostKind[]).filter((kind) => kind === (process.env.CTREE_HOST || kind))

/** The checkout as a plugin. OpenCode 2.1 ignores a folder's `exports`, and looks for `server.ts` in the folder itself. */
export const checkoutPlugin = (kind: HostKind): string =>
  kind === "v2" && process.env.CTREE_V2_BINARY ? join(CHECKOUT, "src") : CHECKOUT

/** The pinned OpenCode, unless `CTREE_V1_BINARY` or `CTREE_V2_BINARY` names another. */
export function hostBinary(kind: HostKind): string {
  const binary = process.env[`CTREE_${kind.toUpperCase()}_BINARY`] || findBinary(kind, join(CHECKOUT, "node_modules"))
  if (!binary) throw new Error(`OpenCode ${kind.toUpperCase()} is not installed. Run npm install.`)
  return binary
}
