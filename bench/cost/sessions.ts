import { existsSync, readdirSync, statSync } from "node:fs"
import { basename, join } from "node:path"
import { readExport } from "../../harness/sessions/export-file.ts"
import type { SessionExport } from "../../harness/sessions/formats.ts"
import { progress } from "../table.ts"
import { scriptedActor } from "./actor.ts"
import type { Play } from "./run.ts"
import { type ScriptOptions, scriptOf } from "./script.ts"

const EXPORT = /\.json(\.gz)?$/

/** Messages that make a session long enough for trimming to matter. */
const LONG = 60
export const LENGTHS = { long: `Sessions of ${LONG} messages or more`, short: "Shorter sessions" }

export const HALVES = ["tune", "confirm"] as const

export interface RecordedPlay extends Play {
  /** Constants are chosen on one half and checked on the other. */
  readonly half: (typeof HALVES)[number]
}

/** The longest first, dealt to the halves as A B B A. One in which the model never answered is left out. */
export function playsOf(sessions: ReadonlyMap<string, SessionExport>, options: ScriptOptions): RecordedPlay[] {
  return [...sessions]
    .map(([name, data]) => ({ name, messages: data.messages.length, script: scriptOf(data, options) }))
    .filter(({ script }) => script.length > 0)
    .sort((a, b) => b.messages - a.messages)
    .map(({ name, messages, script }, place) => ({
      name,
      group: LENGTHS[messages >= LONG ? "long" : "short"],
      half: (place + 1) % 4 < 2 ? "tune" : "confirm",
      tools: script.flatMap(({ steps }) => steps.flatMap(({ calls }) => calls.map((call) => call.name))),
      source: Bun.hash(JSON.stringify(script)).toString(36),
      actor: () => scriptedActor(script),
    }))
}

/** The exports in these files and folders, by name. */
export async function readSessions(paths: readonly string[]): Promise<Map<string, SessionExport>> {
  const sessions = new Map<string, SessionExport>()
  for (const file of paths.flatMap(filesAt)) {
    const name = basename(file).replace(EXPORT, "")
    try {
      sessions.set(sessions.has(name) ? file : name, await readExport(file))
    } catch (error) {
      progress(`Skipped: ${(error as Error).message}`)
    }
  }
  if (sessions.size === 0) throw new Error("No export was found. Make one with: opencode export SESSION > name.json")
  return sessions
}

function filesAt(path: string): string[] {
  if (!existsSync(path) || !statSync(path).isDirectory()) return [path]
  const names = readdirSync(path).filter((name) => EXPORT.test(name))
  return names.sort().map((name) => join(path, name))
}
