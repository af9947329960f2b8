// Runs the project's own Bun with the given arguments, after installing whatever is missing. It needs only Node and npm.
import { spawn, spawnSync } from "node:child_process"
import { existsSync, readFileSync } from "node:fs"
import { constants } from "node:os"
import { delimiter, dirname, join } from "node:path"

import { findBinary } from "./binaries.mjs"

const root = dirname(import.meta.dirname)
const modules = join(root, "node_modules")

const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined)

function fail(message) {
  console.error(message)
  process.exit(1)
}

function isInstalled() {
  const { packages } = readJson(join(root, "package-lock.json"))
  return Object.keys({ ...packages[""].dependencies, ...packages[""].devDependencies }).every(
    (name) => readJson(join(modules, name, "package.json"))?.version === packages[`node_modules/${name}`].version,
  )
}

function install() {
  console.error("Installing Bun, both OpenCodes and the other dependencies. This happens once.")
  // No install script is needed, since findBinary goes straight to the per-platform packages.
  const command = "npm install --no-save --ignore-scripts --include=dev --include=optional --no-audit --no-fund"
  // Through a shell, because npm is a batch file on Windows. Its output is kept off our standard output.
  const { status } = spawnSync(`${command} --loglevel=error`, { cwd: root, shell: true, stdio: ["ignore", 2, 2] })
  if (status !== 0) fail("The install failed. See npm's message above.")
}

if (!isInstalled()) install()
const bun = findBinary("bun", modules)
if (!bun) fail(`No build of Bun runs on ${process.platform} ${process.arch}. Delete node_modules and try again.`)

const args = process.argv.slice(2)
// Real hosts on a busy machine outlast the runner's five seconds, and only this flag raises that for every file.
if (args[0] === "test") args.splice(1, 0, "--timeout=120000")

const child = spawn(bun, args, {
  cwd: root,
  stdio: "inherit",
  env: { ...process.env, PATH: dirname(bun) + delimiter + process.env.PATH },
})
// Bun has hosts to stop, so it gets the signal and this process waits for it.
for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal))
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]))
