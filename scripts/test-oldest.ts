// Runs the contract suite, or the tests given as arguments, on the oldest hosts that the plugin supports.
import { join } from "node:path"
import { $ } from "bun"
import { tempFolder } from "../harness/cleanup.ts"
import { findBinary } from "./binaries.mjs"

const OLDEST = ["opencode-ai@1.18.26", "@opencode/cli@2.1.2"]

const folder = tempFolder("oldest")
console.error(`Installing ${OLDEST.join(" and ")} in a temporary folder.`)
// Both packages name their command `opencode`, so neither is linked.
await $`npm install --prefix ${folder} --ignore-scripts --no-bin-links --no-audit --no-fund --loglevel=error ${OLDEST}`

function installed(kind: "v1" | "v2"): string {
  const binary = findBinary(kind, join(folder, "node_modules"))
  if (!binary) throw new Error(`No build of the oldest OpenCode ${kind.toUpperCase()} runs on this machine.`)
  return binary
}

const filters = process.argv.length > 2 ? process.argv.slice(2) : ["test/contract"]
const tests = Bun.spawn(["node", join(import.meta.dir, "bun.mjs"), "test", "--parallel=2", ...filters], {
  env: { ...process.env, CTREE_V1_BINARY: installed("v1"), CTREE_V2_BINARY: installed("v2") },
  stdio: ["inherit", "inherit", "inherit"],
})
// Asked rather than killed, so that it stops its hosts.
process.on("exit", () => tests.kill())
process.exit(await tests.exited)
