import { HOSTS, type Host, type HostKind, type HostOptions, startHost, syntheticSession } from "../../test/rig/index.ts"
import { change, progress, sum, table, whole } from "../table.ts"
import { DCP_VERSION, installDcp } from "./dcp.ts"
import { twoStepTurn } from "./fixtures.ts"
import { duration, median, repeat } from "./measure.ts"
import { Timer } from "./timer.ts"

const SIZES = [210, 2100]
/** The host's own code keeps getting faster over its first turns. */
const WARM_UP = 5
const TURNS = 15
/** For all the turns at one size. A plugin that needs more gets fewer of them. */
const PATIENCE_MS = 25_000

interface Turn {
  readonly time: number
  /** The part of it that was spent in this plugin's request hook. */
  readonly inHook: number
}

/** As many turns as fit in the patience. */
async function turnsAt(host: Host, messages: number, timer: Timer): Promise<Turn[]> {
  const session = await host.importSession(syntheticSession(messages))
  const turns: Turn[] = []
  const tooLong = Bun.sleep(PATIENCE_MS)
  while (turns.length < WARM_UP + TURNS) {
    timer.clear()
    const time = await Promise.race([twoStepTurn(host, session), tooLong])
    if (time === undefined) break
    turns.push({ time, inHook: sum(timer.times("request")) })
  }
  return turns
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

async function rowsOn(kind: HostKind, setups: readonly Setup[], timer: Timer): Promise<string[][]> {
  const rows: string[][] = []
  const bases: number[] = []
  for (const { name, options, withNeighbour } of setups) {
    progress(`Turns on ${kind}: ${name}`)
    await using host = await startHost(kind, { ...options, autoCompact: false })
    const row = [`${kind.toUpperCase()}, ${name}`]
    for (const [place, size] of SIZES.entries()) {
      const turns = await turnsAt(host, size, timer)
      if (place === 0) row.push(turns[0] ? duration(turns[0].time) : "")
      const warm = turns.slice(Math.min(WARM_UP, turns.length - 1))
      // Whatever else the machine does can only add time, so the fastest turn varies least from run to run.
      const time = Math.min(...warm.map((turn) => turn.time))
      const share = median(warm.map((turn) => turn.inHook / turn.time))
      const base = bases[place]
      bases[place] ??= time
      if (turns.length === 0) row.push(`over ${duration(PATIENCE_MS)}`)
      else row.push(base ? `${duration(time)} (${change(time, base)})` : duration(time))
      row.push(share > 0 ? `${(share * 100).toFixed(1)}%` : "")
    }
    rows.push([...row, withNeighbour ? duration(await beside(host)) : ""])
  }
  return rows
}

export async function turnTimes(): Promise<string> {
  const dcp = HOSTS.includes("v1") ? installDcp() : undefined
  const timer = new Timer()
  const sizes = SIZES.flatMap((size) => [`${whole(size)} messages`, "In our hook"])
  const rows = [["A two-step turn", "First", ...sizes, "Beside 10 MB"]]
  for (const kind of HOSTS) {
    const setups: Setup[] = [
      { name: "no plugin", options: { plugin: false }, withNeighbour: true },
      { name: "this plugin", options: timer.options, withNeighbour: true },
      {
        name: "this plugin, never trimming",
        options: { ...timer.options, options: { strategies: { trim: { when: "never" } } } },
      },
      ...(dcp && kind === "v1" ? [{ name: `DCP ${DCP_VERSION}`, options: dcp() }] : []),
    ]
    rows.push(...(await rowsOn(kind, setups, timer)))
  }
  return table(rows)
}
