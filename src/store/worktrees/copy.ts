import { constants } from "node:fs"
import { cp, readdir, realpath, stat } from "node:fs/promises"
import { join } from "node:path"
import picomatch from "picomatch"
import { statOf } from "../disk.ts"
import { fromRoot } from "../files/paths.ts"
import type { Snapshot } from "../files/snapshot.ts"
import { ignoredIn } from "../files/snapshot.ts"

/** Without these a branch would run under other rules than its source, or without this plugin. */
const OPENCODE_CONFIG = ["{opencode,tui}.{json,jsonc}", "**/.opencode", "**/.opencode/**", "{AGENTS,CLAUDE}.md"]
const JOURNALS = /(^|[\\/])\.opencode[\\/]context-tree([\\/]|$)/

/** The ignored files and folders that match. As in `.gitignore`, a pattern without a slash matches at any depth. */
export async function ignoredToCopy(root: string, now: Snapshot, wanted: readonly string[]): Promise<string[]> {
  const patterns = [...OPENCODE_CONFIG, ...wanted].map((typed) => {
    const pattern = typed.replaceAll("\\", "/").replace(/\/$/, "")
    return pattern.includes("/") ? pattern.replace(/^\.?\//, "") : `**/${pattern}`
  })
  const matches = picomatch(patterns, { dot: true })
  const found: string[] = []
  for (const entry of ignoredIn(now)) {
    if (JOURNALS.test(entry)) continue
    if (matches(entry.replace(/\/$/, ""))) found.push(entry)
    // An ignored folder can be huge, so it is searched only for a pattern that names it.
    else if (entry.endsWith("/") && patterns.some((pattern) => pattern.startsWith(entry))) {
      const names = await readdir(join(root, entry), { recursive: true })
      found.push(...names.map((name) => fromRoot(root, join(root, entry, name))).filter((path) => matches(path)))
    }
  }
  return found.sort()
}

/** Copies with modes, and over nothing. A link to a file becomes a file, so that no write goes through it to the source. */
export async function copyInto(from: string, to: string, paths: readonly string[]): Promise<string[]> {
  const copied: string[] = []
  for (const entry of paths) {
    const path = entry.replace(/\/$/, "")
    const stats = await stat(join(from, path)).catch(() => undefined)
    if (statOf(join(to, path)) || !(stats?.isFile() || stats?.isDirectory())) continue
    await cp(await realpath(join(from, path)), join(to, path), {
      recursive: true,
      verbatimSymlinks: true,
      mode: constants.COPYFILE_FICLONE,
      filter: (source) => !JOURNALS.test(source),
    })
    copied.push(stats.isDirectory() ? `${path}/` : path)
  }
  return copied
}
