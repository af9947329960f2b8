import { join } from "node:path"
import { own } from "../../harness/cleanup.ts"
import { HOSTS, type HostKind, tempFolder } from "../../harness/index.ts"
import { duration, timesTable } from "../measure.ts"
import { table, whole } from "../table.ts"
import type { PROBES } from "./probes.ts"

type Probes = typeof PROBES

/** A new process has a cold compiler, an empty heap and no journal. */
async function inChild<Name extends keyof Probes>(
  name: Name,
  ...args: Parameters<Probes[Name]>
): Promise<Awaited<ReturnType<Probes[Name]>>> {
  const folder = tempFolder("probe")
  const command = [process.execPath, join(import.meta.dir, "probes.ts"), JSON.stringify([name, ...args])]
  const env = { ...process.env, XDG_DATA_HOME: folder, XDG_CONFIG_HOME: folder }
  const child = own(Bun.spawn(command, { env, stderr: "inherit" }))
  const output = await new Response(child.stdout).text()
  if ((await child.exited) !== 0) throw new Error(`The ${name} probe failed.`)
  return JSON.parse(output)
}

async function row(title: string, measure: (kind: HostKind) => Promise<string>): Promise<string[]> {
  const cells = [title]
  for (const kind of HOSTS) cells.push(await measure(kind))
  return cells
}

const head = (title: string) => [title, ...HOSTS.map((kind) => kind.toUpperCase())]

export async function requestTimes(): Promise<string> {
  const rows = [head("CPU time for one request")]
  const add = async (title: string, time: (kind: HostKind) => Promise<number>) =>
    rows.push(await row(title, async (kind) => duration(await time(kind))))
  for (const size of [200, 2000, 20_000]) await add(`${whole(size)} messages`, (kind) => inChild("request", kind, size))
  await add("3,000 messages, 10 MB", (kind) => inChild("request", kind, 3000, 1400))
  for (const size of [1000, 10_000]) {
    const title = `${whole(size)} messages, ${whole(size * 0.3)} undone or nested blocks`
    await add(title, (kind) => inChild("blocks", kind, size))
  }
  return table(rows)
}

export async function viewTimes(): Promise<string> {
  const sizes = [20, 2000, 20_000]
  const columns: Record<string, number>[] = []
  for (const size of sizes) columns.push(await inChild("view", size))
  return timesTable(["CPU time of the view", ...sizes.map((size) => `${whole(size)} messages`)], columns)
}

export async function memory(): Promise<string> {
  const megabytes = (...figures: number[]) => `${figures.map((figure) => figure.toFixed(1)).join(", ")} MB`
  return table([
    head("Heap beyond the transcript"),
    await row("20,000 messages", async (kind) => megabytes(await inChild("memory", kind, 20_000))),
    await row("After 100, 200 … 500 sessions", async (kind) => megabytes(...(await inChild("sessions", kind, 5)))),
  ])
}
