import { execFileSync } from "node:child_process"
import { mkdtempSync, readFileSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { writeWithFolders } from "../../harness/host/home.ts"
import { createFileStore } from "../../src/store/files/file-store.ts"
import { median } from "../measure.ts"
import { table, whole } from "../table.ts"
import { FILES, sourceFile } from "./project.ts"

const CHANGED = 100
const ROUNDS = 5

/** Of this process and of the git processes that it has waited for. Only Linux tells. */
function cpuMs(): number {
  if (process.platform !== "linux") return Number.NaN
  const ticks = readFileSync("/proc/self/stat", "utf8").split(") ")[1]?.split(" ").slice(11, 15) ?? []
  return ticks.reduce((total, count) => total + Number(count) * 10, 0)
}

/** Times the store of files by itself, on a project of 20,000. */
export async function fileStoreTimes(): Promise<string> {
  const home = mkdtempSync(join(tmpdir(), "ctree-bench-files-"))
  const root = join(home, "project")
  const files = createFileStore(root, { data: join(home, "data"), isBusy: async () => false })

  function write(number: number, version: number): void {
    const [path, text] = sourceFile(number, version)
    writeWithFolders(join(root, path), text)
  }

  const samples = new Map<string, number[][]>()
  async function time<Value>(name: string, task: () => Promise<Value>): Promise<Value> {
    const [wall, cpu, own] = [performance.now(), cpuMs(), process.cpuUsage()]
    const value = await task()
    const { user, system } = process.cpuUsage(own)
    samples.set(name, [...(samples.get(name) ?? []), [performance.now() - wall, cpuMs() - cpu, (user + system) / 1000]])
    return value
  }

  try {
    for (let number = 0; number < FILES; number++) write(number, 0)
    for (const args of [
      ["init", "-q"],
      ["add", "-A"],
    ])
      execFileSync("git", args, { cwd: root })
    await time("First capture", () => files.adopt("tree", ["session"]))
    const status = await files.status()
    if (!status.available || status.fault) throw new Error(status.available ? status.fault : status.reason)

    for (let round = 1; round <= ROUNDS; round++) {
      const turn = `turn${round}`
      await time("Capture, nothing changed", () => files.turnStarted("tree", "session", turn))
      for (let number = 0; number < CHANGED; number++) write(number * 199, round)
      await time(`Capture, ${CHANGED} files changed`, () => files.turnEnded("session"))
      await time("A turn's line counts", () => files.changes("tree", [{ lineage: ["session"], turn }]))
      const goal = { kind: "place", tree: "tree", place: { lineage: ["session"], turn, at: "start" } } as const
      const consent = { session: "session", label: "bench" }
      await time(`Preview of ${CHANGED} files`, () => files.preview(goal))
      const swap = await time(`Swap of ${CHANGED} files`, () => files.apply(goal, consent))
      if (swap.plan.files.length !== CHANGED) throw new Error(`The swap wrote ${swap.plan.files.length} files.`)
      write(1, round)
      await time("Its undo, around later work", () => files.apply({ kind: "undo", swap: swap.id }, consent))
    }

    const rows = [...samples].map(([name, runs]) => [
      name,
      ...[0, 1, 2].map((at) => whole(median(runs.map((run) => run[at] ?? 0)))),
    ])
    const times = table([[`${whole(FILES)} files`, "Wall, ms", "CPU, ms", "Of that in the server"], ...rows])
    return `${times}\n\nThe store takes ${whole(status.bytes / 1e6)} MB after the first capture.`
  } finally {
    rmSync(home, { recursive: true, force: true })
  }
}
