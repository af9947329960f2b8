import { HOSTS, type Host, type HostKind, type HostOptions, startHost, syntheticSession } from "../../test/rig/index.ts"
import { change, progress, table, whole } from "../table.ts"
import { DCP_VERSION, installDcp } from "./dcp.ts"
import { twoStepTurn } from "./fixtures.ts"
import { duration, median, repeat } from "./measure.ts"

const SIZES = [210, 2100]
/** The host's own code keeps getting faster over its first turns. */
const WARM_UP = 5
const TURNS = 15
/** For all the turns at one size. A plugin that needs more gets fewer of them. */
const PATIENCE_MS = 25_000

/** The times of as many turns as fit in the patience. */
async function turnsAt(host: Host, messages: number): Promise<number[]> {
  const session = await host.importSession(syntheticSession(messages))
  const times: number[] = []
  const tooLong = Bun.sleep(PATIENCE_MS)
  while (times.length < WARM_UP + TURNS) {
    const time = await Promise.race([twoStepTurn(host, session), tooLong])
    if (time === undefined) break
    times.push(time)
  }
  return times
}

/** The slowest of the short turns that another session takes while a very large one is busy. */
async function beside(host: Host): Promise<number> {
  const large = await host.importSession(syntheticSession(3000, { resultTokens: 1400 }))
  const small = await host.createSession()
  host.provider.reset()
  let isBusy = true
  const busy = repeat(3, () => host.prompt(large, "Go on.")).finally(() => {
    isBusy = false
  })
  let slowest = 0
  while (isBusy) {
    const start = performance.now()
    await host.prompt(small, "Hello.")
    slowest = Math.max(slowest, performance.now() - start)
  }
  await busy
  return slowest
}

interface Setup {
  readonly name: string
  readonly options: HostOptions
  readonly withNeighbour?: boolean
}

async function rowsOn(kind: HostKind, setups: readonly Setup[]): Promise<string[][]> {
  const rows: string[][] = []
  const bases: number[] = []
  for (const { name, options, withNeighbour } of setups) {
    progress(`Turns on ${kind}: ${name}`)
    await using host = await startHost(kind, { ...options, autoCompact: false })
    const row = [`${kind.toUpperCase()}, ${name}`]
    for (const [place, size] of SIZES.entries()) {
      const times = await turnsAt(host, size)
      if (place === 0) row.push(duration(times[0] ?? Number.NaN))
      const time = median(times.slice(Math.min(WARM_UP, times.length - 1)))
      const base = bases[place]
      bases[place] ??= time
      if (times.length === 0) row.push(`over ${duration(PATIENCE_MS)}`)
      else row.push(base ? `${duration(time)} (${change(time, base)})` : duration(time))
    }
    rows.push([...row, withNeighbour ? duration(await beside(host)) : ""])
  }
  return rows
}

export async function turnTimes(): Promise<string> {
  const dcp = HOSTS.includes("v1") ? installDcp() : undefined
  const rows = [["A two-step turn", "First", ...SIZES.map((size) => `${whole(size)} messages`), "Beside 10 MB"]]
  for (const kind of HOSTS) {
    const setups: Setup[] = [
      { name: "no plugin", options: { plugin: false }, withNeighbour: true },
      { name: "this plugin", options: {}, withNeighbour: true },
      { name: "this plugin, never trimming", options: { options: { strategies: { trim: { when: "never" } } } } },
      ...(dcp && kind === "v1" ? [{ name: `DCP ${DCP_VERSION}`, options: dcp() }] : []),
    ]
    rows.push(...(await rowsOn(kind, setups)))
  }
  return table(rows)
}
