import { HOSTS, type Host, type HostKind, type HostOptions, startHost, syntheticSession } from "../../harness/index.ts"
import { duration, elapsed, median, repeat } from "../measure.ts"
import { change, progress, sum, table, whole } from "../table.ts"
import { DCP_VERSION, installDcp } from "./dcp.ts"
import { twoStepTurn } from "./fixtures.ts"
import { Timer } from "./timer.ts"

const SIZES = [210, 2100]
/** The host's own code keeps getting faster over its first turns. */
const WARM_UP = 10
const ROUNDS = 30
const PATIENCE_MS = 25_000

interface Setup {
  readonly name: string
  readonly options: HostOptions
  readonly withNeighbour?: boolean
}

interface Turn {
  readonly time: number
  /** The part of it that was spent in this plugin's request hook. */
  readonly inHook: number
}

/**
 * The hosts take turns, so that the machine's moods fall on all alike. One that outlasts the patience is killed, and
 * gets no more.
 */
async function roundsAt(hosts: readonly Host[], messages: number, timer: Timer): Promise<Turn[][]> {
  const runners = []
  for (const host of hosts)
    runners.push({ host, session: await host.importSession(syntheticSession(messages)), turns: [] as Turn[] })
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    // A host goes on collecting garbage after its turn, so each has to follow a different one.
    for (const { host, session, turns } of round % 2 ? runners.toReversed() : runners) {
      if (turns.length < round) continue
      timer.clear()
      const turn = twoStepTurn(host, session)
      const time = await Promise.race([turn, Bun.sleep(PATIENCE_MS)])
      if (time === undefined) await Promise.allSettled([host.kill(), turn])
      else turns.push({ time, inHook: sum(timer.times("request")) })
    }
  }
  return runners.map(({ turns }) => turns)
}

/** A size's two columns, against the first host's turns of the same rounds. */
function columns(turns: readonly Turn[], base: readonly Turn[]): string[] {
  const warm = turns.slice(WARM_UP)
  if (warm.length === 0) return [`over ${duration(PATIENCE_MS)}`, ""]
  const ratio = median(warm.map(({ time }, round) => time / (base[WARM_UP + round]?.time ?? Number.NaN)))
  const share = median(warm.map(({ time, inHook }) => inHook / time))
  const time = duration(median(warm.map((turn) => turn.time)))
  return [turns === base ? time : `${time} (${change(ratio, 1)})`, share > 0 ? `${(share * 100).toFixed(1)}%` : ""]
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
  while (isBusy) slowest = Math.max(slowest, await elapsed(() => host.prompt(small, "Hello.")))
  await busy
  return slowest
}

async function rowsOn(kind: HostKind, setups: readonly Setup[], timer: Timer): Promise<string[][]> {
  progress(`Turns on ${kind}`)
  await using running = new AsyncDisposableStack()
  const hosts: Host[] = []
  for (const { options } of setups) hosts.push(running.use(await startHost(kind, { ...options, autoCompact: false })))
  const bySize: Turn[][][] = []
  for (const size of SIZES) bySize.push(await roundsAt(hosts, size, timer))

  const rows: string[][] = []
  for (const [place, { name, withNeighbour }] of setups.entries()) {
    const first = bySize[0]?.[place]?.[0]
    const host = withNeighbour && hosts[place]
    rows.push([
      `${kind.toUpperCase()}, ${name}`,
      first ? duration(first.time) : "",
      ...bySize.flatMap((all) => columns(all[place] ?? [], all[0] ?? [])),
      host ? duration(await beside(host)) : "",
    ])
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
      { name: "no plugin, again", options: { plugin: false } },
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
