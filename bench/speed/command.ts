import { availableParallelism, cpus, loadavg, totalmem, type } from "node:os"
import { fileStoreTimes } from "../files/store.ts"
import { fileTurnTimes } from "../files/turn.ts"
import { callTimes } from "./calls.ts"
import { exportTimes } from "./export.ts"
import { featureTimes } from "./features.ts"
import { memory, requestTimes, viewTimes } from "./in-process.ts"
import { reopening } from "./reopening.ts"
import { startUp } from "./start-up.ts"
import { treeTimes } from "./trees.ts"
import { turnTimes } from "./turns.ts"
import { raceTimes, worktreeTimes } from "./worktrees.ts"

export const PARTS: Record<string, () => Promise<string>> = {
  request: requestTimes,
  memory,
  start: startUp,
  turn: turnTimes,
  view: viewTimes,
  features: featureTimes,
  trees: treeTimes,
  "calls-v1": () => callTimes("v1"),
  "calls-v2": () => callTimes("v2"),
  reopen: reopening,
  export: exportTimes,
  files: fileStoreTimes,
  "files-turn": fileTurnTimes,
  worktree: worktreeTimes,
  race: raceTimes,
}

/** Load left over from other programs shows in every wall-clock figure, so it is part of the record. */
export function machine(): string {
  const hardware = `${availableParallelism()} cores of ${cpus()[0]?.model.trim()}, ${Math.round(totalmem() / 2 ** 30)} GiB`
  return `${hardware}, ${type()}, Bun ${Bun.version}. Load average before the run: ${loadavg()[0]?.toFixed(1)}.`
}

/** Runs the named parts, or all, and hands each table to `show`. */
export async function speed(names: readonly string[], show: (name: string, text: string) => void): Promise<void> {
  const unknown = names.find((name) => !Object.hasOwn(PARTS, name))
  if (unknown) throw new Error(`There is no part "${unknown}". The parts are: ${Object.keys(PARTS).join(", ")}.`)
  show("machine", machine())
  for (const [name, run] of Object.entries(PARTS))
    if (names.length === 0 || names.includes(name)) show(name, await run())
}
