import { HOSTS, type HostKind, startHost, syntheticSession, until } from "../../harness/index.ts"
import { duration, median, repeat } from "../measure.ts"
import { table } from "../table.ts"
import { ALWAYS_TRIM, twoStepTurn } from "./fixtures.ts"
import { Timer } from "./timer.ts"
import type { StartMark } from "./timer-plugin/timed.ts"

const STARTS = 3
const TITLES: Record<StartMark, string> = {
  server: "Loading the server half",
  tui: "Loading the TUI half",
  request: "First request after a restart, 200 messages",
}

/** Timed inside the real host, each time in a new process. */
async function startUpOn(kind: HostKind): Promise<Record<StartMark, number>[]> {
  const timer = new Timer()
  const first = (mark: StartMark) => until(() => timer.times(mark)[0], `The ${mark} was never timed.`)
  await using host = await startHost(kind, { ...timer.options, options: ALWAYS_TRIM, autoCompact: false })
  const session = await host.importSession(syntheticSession(200))
  await twoStepTurn(host, session)
  return await repeat(STARTS, async () => {
    timer.clear()
    await host.restart()
    await twoStepTurn(host, session)
    await using _ = await host.tui({ session })
    return { server: await first("server"), request: await first("request"), tui: await first("tui") }
  })
}

export async function startUp(): Promise<string> {
  const starts: Record<StartMark, number>[][] = []
  for (const kind of HOSTS) starts.push(await startUpOn(kind))
  const row = (mark: StartMark) => [TITLES[mark], ...starts.map((all) => duration(median(all.map((one) => one[mark]))))]
  return table([
    ["Start-up", ...HOSTS.map((kind) => kind.toUpperCase())],
    ...(Object.keys(TITLES) as StartMark[]).map(row),
  ])
}
