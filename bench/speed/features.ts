import { filler, HOSTS, type Host, type HostKind, startHost, syntheticSession } from "../../harness/index.ts"
import { timesTable } from "../measure.ts"
import { progress } from "../table.ts"
import { addBranches, LONGEST_V1_FORK, pruneOfTurn } from "./fixtures.ts"
import { firstOpenTime, screenTimes } from "./screen.ts"

type Times = Record<string, number>

const FIXTURES = [
  { title: "20 messages", messages: 20, branches: 0 },
  { title: "2,000", messages: 2000, branches: 0 },
  { title: "20,000", messages: 20_000, branches: 0 },
  { title: "200 branches", messages: 20, branches: 200 },
]

/** The model prunes, and then reads two files, so that the screen has edits to show and results to crop. */
async function pruneAndRead(host: Host, session: string): Promise<void> {
  const calls = [{ name: "prune", input: pruneOfTurn(0) }, ...[1, 2].map(() => host.tools.result(filler(500)))]
  const request = await host.turn(session, "Tidy up.", [...calls.map((call) => ({ calls: [call] })), "Done."])
  if (!request.text.includes("Pruned into")) throw new Error(`The prune failed: ${request.results.at(-3)?.text}`)
}

async function tableOn(kind: HostKind): Promise<string> {
  const columns: Times[] = []
  for (const { title, messages, branches } of FIXTURES) {
    progress(`Features on ${kind}: ${title}`)
    await using host = await startHost(kind, { autoCompact: false })
    const data = syntheticSession(messages)
    const session = await host.importSession(data)
    const open: Times = branches > 0 ? {} : { "Open, no edits": await firstOpenTime(host, session) }
    await pruneAndRead(host, session)
    await addBranches(host, data, branches)
    const forks = kind === "v2" || messages <= LONGEST_V1_FORK
    const screen = await screenTimes(host, session, forks)
    columns.push({ ...open, ...screen })
  }

  return timesTable([`OpenCode ${kind.toUpperCase()}`, ...FIXTURES.map(({ title }) => title)], columns)
}

/** Every feature through the real TUI. */
export async function featureTimes(): Promise<string> {
  const tables: string[] = []
  for (const kind of HOSTS) tables.push(await tableOn(kind))
  return tables.join("\n\n")
}
