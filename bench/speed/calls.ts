// What `/ctree`, `prune` and `recall` add to the host's own time for a command or a tool that does nothing.
import { loadavg } from "node:os"
import { join } from "node:path"
import { type Host, type HostKind, startHost, syntheticSession, type ToolCall } from "../../harness/index.ts"
import { duration, elapsed, median } from "../measure.ts"
import { progress, sum, table, whole } from "../table.ts"
import { LONGEST_V1_FORK, pruneOfTurn } from "./fixtures.ts"
import { Timer } from "./timer.ts"

const SIZES = [2000, 20_000]
const ROUNDS = 3

/** Each with words of its answer, so that a refusal is not timed in its place. A group shares one call of nothing. */
const COMMANDS: Record<string, string>[] = [
  { help: "Usage", status: "budget", tree: "Question", "crop --top": "Frees" },
  { "crop --top --apply": "Cropped", undo: "Undid", redo: "Redid", "label NAME": "round" },
  { decisions: "", report: "Net ", doctor: "journal" },
]

interface Time {
  readonly total: number
  /** The part of a command that passed in the plugin's handler. */
  readonly inside?: number
}

/** By row of the table, the times of all rounds. */
class Samples extends Map<string, Time[]> {
  add(row: string, { total, inside }: Time, base = 0): void {
    this.set(row, [...(this.get(row) ?? []), { total: total - base, inside }])
  }

  cells(row: string): string[] {
    const times = this.get(row)
    if (!times) return ["not run", ""]
    const total = median(times.map((time) => time.total))
    const inside = times.flatMap((time) => time.inside ?? [])
    return [`${total < 0 ? "−" : ""}${duration(Math.abs(total))}`, inside.length > 0 ? duration(median(inside)) : ""]
  }
}

/** The model makes these calls, one to a step. The host's own record says how long each ran. */
async function toolTimes(host: Host, session: string, calls: readonly ToolCall[]): Promise<number[]> {
  host.provider.reset()
  await host.turn(session, "Tidy up.", [...calls.map((call) => ({ calls: [call] })), "Done."])
  const { messages } = await host.exportSession(session)
  const times = messages.slice(-calls.length - 3).flatMap((message) => {
    const ran = (status: string, ms: number) => (status === "completed" ? ms : Number.NaN)
    if ("parts" in message && Array.isArray(message.parts)) {
      return message.parts.flatMap((part) =>
        part.type === "tool" ? ran(part.state.status, part.state.time.end - part.state.time.start) : [],
      )
    }
    const content = "content" in message ? (message.content ?? []) : []
    return content.flatMap((part) =>
      part.type === "tool" ? ran(part.state.status, (part.time.completed ?? 0) - (part.time.ran ?? 0)) : [],
    )
  })
  if (times.length !== calls.length || times.some(Number.isNaN)) throw new Error(`A tool call failed: ${times}`)
  return times
}

async function measureTools(host: Host, session: string, samples: Samples): Promise<void> {
  const round = (turn: number): [string, ToolCall][] => [
    ["A tool that does nothing", { name: "nothing", input: {} }],
    [turn === 0 ? "prune, first call" : "prune", { name: "prune", input: pruneOfTurn(turn) }],
    ["recall by id", { name: "recall", input: { id: "m2" } }],
    ["recall by query", { name: "recall", input: { query: "result-7 lorem" } }],
  ]
  const rounds = Array.from({ length: ROUNDS }, (_, turn) => round(turn + 1))
  const rows = [...round(0).slice(0, 2), ...rounds.flat()]
  const calls = rows.map(([, call]) => call)
  const times = await toolTimes(host, session, calls)
  let base = 0
  for (const [place, [row, { name }]] of rows.entries()) {
    const total = times[place] ?? Number.NaN
    samples.add(row, { total }, name === "nothing" ? 0 : base)
    if (name === "nothing") base = total
  }
}

async function measureCommands(host: Host, session: string, forks: boolean, timer: Timer, samples: Samples) {
  async function run(line: string, words = "", id = session): Promise<Time> {
    timer.clear()
    let answer = ""
    const total = await elapsed(async () => {
      answer = await host.command(id, line)
    })
    if (!answer.toLowerCase().includes(words.toLowerCase())) throw new Error(`${line} answered: ${answer}`)
    return { total, inside: sum(timer.times("command")) }
  }
  async function nothing(): Promise<number> {
    const { total } = await run("/nothing")
    samples.add("A command that does nothing", { total })
    return total
  }

  // The host's own first command is slow too.
  await run("/nothing")
  samples.add("/ctree status, first call", await run("/ctree status", "budget"), await nothing())
  for (let round = 0; round < ROUNDS; round++) {
    for (const group of COMMANDS) {
      const base = await nothing()
      for (const [line, words] of Object.entries(group))
        samples.add(`/ctree ${line}`, await run(`/ctree ${line.replace("NAME", `round-${round}`)}`, words), base)
    }
  }
  if (!forks) return

  const start = performance.now()
  const native = await host.fork(session)
  const forking = performance.now() - start
  samples.add("The host's own fork", { total: forking })
  const base = await nothing()
  // V2's server cannot fork, so there the command names the fork that the host made.
  const named = await run("/ctree branch other", "other", host.kind === "v2" ? native : session)
  samples.add("/ctree branch, first call in the fork", named, base + (host.kind === "v1" ? forking : 0))
  const branch = (await host.sessions()).find(({ title }) => title.startsWith("⎇ other ·"))?.id
  await run("/ctree status", "budget", branch)
  samples.add("/ctree merge --discard", await run("/ctree merge --discard", "discard", branch), base)
}

export async function callTimes(kind: HostKind): Promise<string> {
  const timer = new Timer()
  const columns: Samples[] = []
  for (const messages of SIZES) {
    progress(`Calls on ${kind}: ${whole(messages)} messages`)
    const plugin = join(import.meta.dir, "idle-plugin")
    await using host = await startHost(kind, { ...timer.options, plugin, autoCompact: false })
    const session = await host.importSession(syntheticSession(messages))
    const samples = new Samples()
    await measureTools(host, session, samples)
    await host.restart()
    await measureCommands(host, session, kind === "v2" || messages <= LONGEST_V1_FORK, timer, samples)
    columns.push(samples)
  }
  const rows = [...(columns[0]?.keys() ?? [])].map((row) => [row, ...columns.flatMap((samples) => samples.cells(row))])
  const head = [`OpenCode ${kind.toUpperCase()}`, ...SIZES.flatMap((size) => [`${whole(size)} messages`, "In handler"])]
  return `${table([head, ...rows])}\n\nLoad average at the end of the run: ${loadavg()[0]?.toFixed(1)}.`
}
