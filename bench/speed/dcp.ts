import { join } from "node:path"
import { Home, writeJson } from "../../harness/host/home.ts"
import { type HostOptions, tempFolder } from "../../harness/index.ts"
import { progress } from "../table.ts"

const NAME = "@tarquinen/opencode-dcp"
export const DCP_VERSION = "3.1.14"

/** Installs the most used pruning plugin in a temporary folder, only to time it. `undefined` if npm cannot. */
export function installDcp(): (() => HostOptions) | undefined {
  const folder = tempFolder("dcp")
  const flags = ["--prefix", folder, "--ignore-scripts", "--legacy-peer-deps", "--no-audit", "--no-fund"]
  const packages = [`${NAME}@${DCP_VERSION}`, "@opencode-ai/plugin@1.18.26"]
  const { success, stderr } = Bun.spawnSync(["npm", "install", ...flags, ...packages], { cwd: folder })
  if (!success) return void progress(`DCP is left out, since it could not be installed:\n${stderr}`)
  return () => {
    const home = new Home(tempFolder("dcp-home"))
    writeJson(join(home.config, "dcp.json"), { autoUpdate: false })
    return { plugin: join(folder, "node_modules", NAME), home: home.root }
  }
}
