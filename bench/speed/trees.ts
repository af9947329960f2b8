import { HOSTS, type Host, type HostKind, startHost, syntheticSession } from "../../harness/index.ts"
import { duration, median, repeat } from "../measure.ts"
import { progress, table } from "../table.ts"
import { addBranches } from "./fixtures.ts"
import { restingTui, timeKeys } from "./screen.ts"

const BRANCHES = 200
const SESSIONS = 500
const REOPENINGS = 5

/** The first opening loads the screen's code too. */
async function openings(open: () => Promise<number>): Promise<string[]> {
  return [await open(), median(await repeat(REOPENINGS, open))].map(duration)
}

async function treeOpenings(host: Host, session: string): Promise<string[]> {
  await using tui = await restingTui(host, session)
  return await openings(async () => {
    const time = await timeKeys(tui, "ctrl+q", `${BRANCHES} branches ·`)
    await timeKeys(tui, "q", (screen) => !screen.includes("? help"))
    await tui.settle(300)
    return time
  })
}

async function listOpenings(host: Host, session: string): Promise<string[]> {
  await using tui = await restingTui(host, session)
  return await openings(async () => {
    await tui.type("/trees")
    await tui.waitFor("List and search")
    const time = await timeKeys(tui, "enter", `${SESSIONS} sessions`)
    await timeKeys(tui, "q", "ctx ")
    await tui.settle(300)
    return time
  })
}

async function rowsOn(kind: HostKind): Promise<string[][]> {
  progress(`${kind}: ${BRANCHES} branches and ${SESSIONS} sessions`)
  await using host = await startHost(kind, { autoCompact: false })
  const data = syntheticSession(20)
  const session = await host.importSession(data)
  await addBranches(host, data, BRANCHES)
  await repeat(SESSIONS - BRANCHES - 1, (place) => host.createSession(`Task ${place}`))
  return [
    [`${kind.toUpperCase()}: a tree of ${BRANCHES} branches`, ...(await treeOpenings(host, session))],
    [`${kind.toUpperCase()}: \`/trees\` over ${SESSIONS} sessions`, ...(await listOpenings(host, session))],
  ]
}

/** A project after weeks of work, through the real TUI. */
export async function treeTimes(): Promise<string> {
  const rows = [["From the key to the rows", "First opening", "Later ones"]]
  for (const kind of HOSTS) rows.push(...(await rowsOn(kind)))
  return table(rows)
}
