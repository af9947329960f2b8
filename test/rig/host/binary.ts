import { join, resolve } from "node:path"
import { findBinary } from "../../../scripts/binaries.mjs"

export type HostKind = "v1" | "v2"

export const CHECKOUT = resolve(import.meta.dir, "../../..")

/** The hosts to test on: both, or the one named by `CTREE_HOST`. */
export const HOSTS = (["v1", "v2"] as HostKind[]).filter((kind) => kind === (process.env.CTREE_HOST || kind))

/** The pinned OpenCode, unless `CTREE_V1_BINARY` or `CTREE_V2_BINARY` names another. */
export function hostBinary(kind: HostKind): string {
  const binary = process.env[`CTREE_${kind.toUpperCase()}_BINARY`] || findBinary(kind, join(CHECKOUT, "node_modules"))
  if (!binary) throw new Error(`OpenCode ${kind.toUpperCase()} is not installed. Run npm install.`)
  return binary
}
