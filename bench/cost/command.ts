import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs"
import { basename, join } from "node:path"
import { messageOf } from "../../src/app/errors.ts"
import { readExport, type SessionExport } from "../../test/rig/index.ts"
import { progress } from "../table.ts"
import { contextChart } from "./chart.ts"
import { costReport } from "./report.ts"
import { replayAll } from "./run.ts"

const EXPORT = /\.json(\.gz)?$/

/** Replays exports and reports the bill. The chart is of the session with the most requests. */
export async function cost(paths: readonly string[], chart: string | undefined): Promise<string> {
  const replayed = await replayAll(await readAll(paths))
  const [longest] = replayed.toSorted((a, b) => b.accounts.off.sizes.length - a.accounts.off.sizes.length)
  if (!longest) throw new Error("None of these sessions has a reply to replay.")
  if (chart) writeFileSync(chart, contextChart(longest))
  return costReport(replayed)
}

async function readAll(paths: readonly string[]): Promise<Map<string, SessionExport>> {
  const sessions = new Map<string, SessionExport>()
  for (const file of paths.flatMap(filesAt)) {
    const name = basename(file).replace(EXPORT, "")
    try {
      sessions.set(sessions.has(name) ? file : name, await readExport(file))
    } catch (error) {
      progress(`Skipped: ${messageOf(error)}`)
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
