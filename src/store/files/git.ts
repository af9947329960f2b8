import { spawn } from "node:child_process"

export interface GitOptions {
  readonly input?: string | Buffer
  readonly env?: Record<string, string>
  readonly cwd?: string
  /** Exit codes, other than 0, that are an answer and not a failure. */
  readonly accept?: readonly number[]
}

export type Git = (args: readonly string[], options?: GitOptions) => Promise<Buffer>

/** These decide where git is and which settings count, and so what the user's repository ignores. */
const USER_SETTINGS = /^GIT_(EXEC_PATH|CEILING_DIRECTORIES|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+))$/

function gitIn(cwd: string, inherits: RegExp, fixed: Record<string, string>, flags: readonly string[]): Git {
  return (args, options = {}) =>
    new Promise((resolve, reject) => {
      const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_/i.test(name) || inherits.test(name))
      const env = { ...Object.fromEntries(inherited), LC_ALL: "C", ...fixed, ...options.env }
      const child = spawn("git", [...flags, ...args], { cwd: options.cwd ?? cwd, env, windowsHide: true })
      const output: Buffer[] = []
      let complaint = ""
      child.stdout.on("data", (chunk) => output.push(chunk))
      child.stderr.on("data", (chunk) => {
        complaint = (complaint + chunk).slice(-2000)
      })
      child.on("error", reject)
      child.on("close", (code, signal) => {
        if (code === 0 || options.accept?.includes(code ?? -1)) resolve(Buffer.concat(output))
        else reject(new Error(complaint.trim().split("\n").slice(0, 2).join(" ") || `git ended with ${signal ?? code}`))
      })
      // A git that stops reading early says why through its exit code.
      child.stdin.on("error", () => undefined)
      child.stdin.end(options.input)
    })
}

/** For questions to the user's repository. It follows their settings, but takes no lock and starts no program of theirs. */
export const userGit = (directory: string): Git =>
  gitIn(directory, USER_SETTINGS, { GIT_OPTIONAL_LOCKS: "0" }, ["-c", "core.fsmonitor=false"])

/** For our own store. It reads no setting of the user's or of the system's. */
export function storeGit(gitDir: string): Git {
  const fixed = {
    GIT_DIR: gitDir,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_ATTR_NOSYSTEM: "1",
    GIT_LITERAL_PATHSPECS: "1",
  }
  return gitIn(gitDir, /^GIT_EXEC_PATH$/, fixed, [])
}

export const lineOf = (output: Buffer): string => output.toString().replace(/\n$/, "")

/** The fields of output made with `-z`. */
export const fieldsOf = (output: Buffer): string[] => output.toString().split("\0").slice(0, -1)

export const asFields = (fields: readonly string[]): string => fields.map((field) => `${field}\0`).join("")

export const asLines = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join("")
