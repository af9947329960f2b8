import { HOSTS, type HostKind, startHost, syntheticSession } from "../../harness/index.ts"
import { median } from "../measure.ts"
import { progress, table, whole } from "../table.ts"
import { restingTui } from "./screen.ts"

const MESSAGES = 200
const OPENINGS = 100
const GROUP = 20

async function residentMegabytes(pid: number): Promise<number> {
  return Number(await Bun.$`ps -o rss= -p ${pid}`.text()) / 1024
}

/** The TUI's memory after each time that the tree was opened and closed. */
async function memoryByOpening(kind: HostKind): Promise<number[]> {
  await using host = await startHost(kind, { autoCompact: false })
  const session = await host.importSession(syntheticSession(MESSAGES))
  await using tui = await restingTui(host, session)
  const sizes: number[] = []
  while (sizes.length < OPENINGS) {
    await tui.press("ctrl+q")
    await tui.waitFor("? help")
    await tui.press("q")
    await tui.waitFor(/\b(Build|Plan) ·/)
    sizes.push(await residentMegabytes(tui.pid))
  }
  return sizes
}

/** Medians of groups of openings, since the collector makes single figures rise and fall. */
export async function reopening(): Promise<string> {
  const starts = Array.from({ length: OPENINGS / GROUP }, (_, group) => group * GROUP)
  const rows = [["TUI memory, by opening", ...starts.map((start) => `${start + 1}–${start + GROUP}`)]]
  for (const kind of HOSTS) {
    progress(`${kind}: opening the tree ${OPENINGS} times`)
    const sizes = await memoryByOpening(kind)
    rows.push([kind.toUpperCase(), ...starts.map((start) => `${whole(median(sizes.slice(start, start + GROUP)))} MB`)])
  }
  return table(rows)
}
