import { spawnSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import { existsSync, lstatSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs"
import { homedir } from "node:os"
import { dirname, join, resolve, sep } from "node:path"
import { messageOf, Refusal } from "../app/errors.ts"
import { EXPORT_FOLDER, type SavedExport } from "../app/journal/service.ts"
import { shortHash } from "../core/index.ts"
import { makeFolder, withHome } from "./disk.ts"
import { upFrom } from "./folders.ts"

const ANOTHER = "Give another file name."

/** Owner-only and all at once. `path` starts from `directory`. */
export function saveExport(directory: string, path: string, text: string): SavedExport {
  const target = resolve(directory, withHome(path))
  try {
    if (/[\\/]$/.test(path)) throw new Refusal(`${target} names a folder. Add a file name.`)
    checkWay(directory, target)
    if (existsSync(target) && !isUntouchedExport(target))
      throw new Refusal(`${target} exists, and is not an untouched export of ours. ${ANOTHER}`)
    makeFolder(dirname(target))
    const ours = resolve(directory, EXPORT_FOLDER)
    const ignoreFile = join(ours, ".gitignore")
    if (target.startsWith(ours + sep) && !lstatSync(ignoreFile, { throwIfNoEntry: false })) replace(ignoreFile, "*\n")
    replace(target, sealed(text.replaceAll("\r\n", "\n")))
  } catch (error) {
    if (error instanceof Refusal) throw error
    throw new Refusal(`${target} could not be written (${messageOf(error)}). ${ANOTHER}`)
  }
  return { path: target, couldBeCommitted: couldBeCommitted(target) }
}

/**
 * A repository can ship a link that points anywhere. The links on the way to the session's folder and the home folder
 * are the user's own, and those at the top of the disk are the system's, as `/tmp` is on macOS.
 */
function checkWay(directory: string, target: string): void {
  const trusted = new Set([...upFrom(resolve(directory)), ...upFrom(homedir())])
  const way = upFrom(target).filter((step) => existsSync(dirname(step)))
  const isTrusted = (step: string) => step !== target && (trusted.has(step) || upFrom(step).length <= 2)
  const link = way.find((step) => !isTrusted(step) && lstatSync(step, { throwIfNoEntry: false })?.isSymbolicLink())
  if (link) throw new Refusal(`${link} is a link, and nothing is written through one. ${ANOTHER}`)
  const real = realpathSync(way.find((step) => existsSync(step)) ?? target)
  // Windows drops dots and spaces from the end of a name.
  if ([target, real].some((path) => path.split(sep).some((name) => /^\.git[. ]*$/i.test(name))))
    throw new Refusal(`${target} is inside .git, where nothing is written. ${ANOTHER}`)
}

function replace(path: string, text: string): void {
  const draft = join(dirname(path), `.ctree-${randomUUID()}.tmp`)
  try {
    writeFileSync(draft, text, { flag: "wx", mode: 0o600, flush: true })
    renameSync(draft, path)
  } finally {
    rmSync(draft, { force: true })
  }
}

/** Adds a line whose hash tells a file that we may replace from one that the user has edited. JSON stays one value. */
function sealed(body: string): string {
  const seal = `opencode-context-tree export ${shortHash(body.trimEnd(), 12)}`
  return body.startsWith("{\n") ? `{\n  "seal": "${seal}",${body.slice(1)}` : `<!-- ${seal} -->\n${body}`
}

function isUntouchedExport(path: string): boolean {
  if (!lstatSync(path).isFile()) return false
  const text = new TextDecoder().decode(readFileSync(path)).replaceAll("\r\n", "\n")
  return text === sealed(text.replace(/^(\{\n)?.*\n/, "$1"))
}

/** Git answers 1 for a file that it tracks or would add, 0 for an ignored one, and 128 outside a repository. */
const couldBeCommitted = (path: string): boolean =>
  spawnSync("git", ["-c", "core.fsmonitor=false", "check-ignore", "--quiet", "--", path], {
    cwd: dirname(path),
    stdio: "ignore",
  }).status === 1
