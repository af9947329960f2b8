import { spawnSync } from "node:child_process"
import { existsSync, readdirSync, statSync } from "node:fs"
import { join } from "node:path"

/**
 * Each program is a wrapper package whose install script links in a binary from a per-platform package. npm may skip
 * install scripts, which leaves a placeholder in the wrapper, so the platform packages are searched as well.
 */
const PROGRAMS = {
  bun: { linked: "bun/bin/bun.exe", scope: "@oven", prefix: "bun-", file: "bun" },
  v1: { linked: "opencode-ai/bin/opencode.exe", scope: "", prefix: "opencode-", file: "opencode" },
  v2: { linked: "@opencode/cli/bin/opencode.exe", scope: "@opencode", prefix: "cli-", file: "opencode" },
}

const PLACEHOLDER_MAX_BYTES = 1_000_000

/**
 * The path of a program's real executable, or undefined when it is not installed.
 * @param {"bun" | "v1" | "v2"} program
 * @param {string} modules a node_modules folder
 * @returns {string | undefined}
 */
export function findBinary(program, modules) {
  const { linked, scope, prefix, file } = PROGRAMS[program]
  const wrapper = join(modules, linked)
  if (existsSync(wrapper) && statSync(wrapper).size > PLACEHOLDER_MAX_BYTES) return wrapper

  const folder = join(modules, scope)
  if (!existsSync(folder)) return undefined
  // Builds for another C library or a newer processor are installed too. Running one tells whether it fits.
  return readdirSync(folder)
    .filter((name) => name.startsWith(prefix))
    .sort()
    .map((name) => join(folder, name, "bin", process.platform === "win32" ? `${file}.exe` : file))
    .find((path) => existsSync(path) && starts(path))
}

/** @param {string} path */
function starts(path) {
  // All three are Bun executables. As plain Bun, a host answers at once and writes nothing to the user's home.
  return spawnSync(path, ["--version"], { stdio: "ignore", env: { ...process.env, BUN_BE_BUN: "1" } }).status === 0
}
