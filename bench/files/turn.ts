import { HOSTS, type Host, startHost } from "../../harness/index.ts"
import { elapsed, median } from "../measure.ts"
import { table, whole } from "../table.ts"
import { FILES, sourceFile } from "./project.ts"

const ROUNDS = 7
/** How long the model takes to answer each of a turn's two requests. */
const MODEL_MS = 500

async function timedTurn(host: Host, session: string, round: number): Promise<number> {
  const write = { calls: [host.tools.write("note.txt", `round ${round}`)], delayMs: MODEL_MS }
  const ms = await elapsed(() => host.turn(session, `round ${round}`, [write, { text: "done", delayMs: MODEL_MS }]))
  // It waits for the captures, which would otherwise slow the other host's turn.
  await host.command(session, "/ctree files")
  return ms
}

/** Times a turn in a real OpenCode on 20,000 files, with and without `files.enabled`, in alternation. */
export async function fileTurnTimes(): Promise<string> {
  const rows = [["Host", "Files saved", "First turn, ms", "Median of the rest, ms"]]
  for (const kind of HOSTS) {
    await using hosts = new AsyncDisposableStack()
    const runs = []
    for (const enabled of [false, true]) {
      const host = hosts.use(await startHost(kind, { options: { files: { enabled } }, config: { snapshot: false } }))
      for (let number = 0; number < FILES; number++) host.home.writeFile(...sourceFile(number, 0))
      host.home.git("add", "--all")
      runs.push({ enabled, host, session: await host.createSession(), times: [] as number[] })
    }
    for (let round = 0; round <= ROUNDS; round++)
      for (const { host, session, times } of runs) times.push(await timedTurn(host, session, round))
    for (const { enabled, times } of runs) {
      const [first = 0, ...rest] = times
      rows.push([kind, enabled ? "yes" : "no", whole(first), whole(median(rest))])
    }
  }
  return table(rows)
}
