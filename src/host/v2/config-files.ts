import { readFile } from "node:fs/promises"
import { homedir } from "node:os"
import { dirname, join } from "node:path"
import type { CompactionSettings } from "./models.ts"

const NAMES = ["opencode.json", "opencode.jsonc"]

/** A server plugin is not shown the config, so this one block is read from the files, the nearest winning. */
export async function readCompactionSettings(directory: string): Promise<CompactionSettings> {
  const { XDG_CONFIG_HOME, OPENCODE_CONFIG_DIR, OPENCODE_CONFIG, OPENCODE_CONFIG_CONTENT } = process.env
  const global = OPENCODE_CONFIG_DIR || join(XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode")
  const above = [directory]
  for (let folder = directory; dirname(folder) !== folder; folder = dirname(folder)) above.unshift(dirname(folder))
  const filesIn = (folder: string) => NAMES.map((name) => join(folder, name))
  const files = [
    ...filesIn(global),
    ...(OPENCODE_CONFIG ? [OPENCODE_CONFIG] : []),
    ...above.flatMap(filesIn),
    ...above.flatMap((folder) => filesIn(join(folder, ".opencode"))),
  ]
  const texts = await Promise.all(files.map((file) => readFile(file, "utf8").catch(() => undefined)))
  return Object.assign({}, ...[...texts, OPENCODE_CONFIG_CONTENT].map(compactionIn))
}

function compactionIn(text: string | undefined): CompactionSettings | undefined {
  try {
    return text ? (Bun.JSONC.parse(text) as { compaction?: CompactionSettings }).compaction : undefined
  } catch {
    // The host reports a broken config.
    return undefined
  }
}
