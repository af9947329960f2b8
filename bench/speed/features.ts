import { filler, HOSTS, type Host, type HostKind, startHost, syntheticSession } from "../../harness/index.ts"
import { progress, table } from "../table.ts"
import { addBranches, pruneOfTurn } from "./fixtures.ts"
import { duration, elapsed } from "./measure.ts"
import { firstOpenTime, screenTimes } from "./screen.ts"

type Times = Record<string, number>

const FIXTURES = [
  { title: "20 messages", messages: 20, branches: 0 },
  { title: "2,000", messages: 2000, branches: 0 },
  { title: "20,000", messages: 20_000, branches: 0 },
  { title: "200 branches", messages: 20, branches: 200 },
]

/** V1 copies a fork one message at a time, so a longer one takes it minutes. */
const LONGEST_V1_FORK = 2000

/** Each with words of its answer, so that a refusal is not timed in its place. */
const COMMANDS = {
  help: "Usage",
  status: "budget",
  tree: "Question",
  "crop --top": "Frees",
  "crop --top --apply": "Cropped",
  undo: "Undid",
  redo: "Redid",
  "label here": "here",
  decisions: "",
  report: "Net ",
  doctor: "journal",
}

/** The model prunes and recalls, and then reads two files. The host's own record says how long each call ran. */
async function toolTimes(host: Host, session: string): Promise<Times> {
  const calls = {
    prune: { name: "prune", input: pruneOfTurn(0) },
    "recall by id": { name: "recall", input: { id: "m2" } },
    "recall by query": { name: "recall", input: { query: "result-7 lorem" } },
  }
  const reads = [1, 2].map(() => host.tools.result(filler(500)))
  const steps = [...Object.values(calls), ...reads].map((call) => ({ calls: [call] }))
  const request = await host.turn(session, "Tidy up.", [...steps, "Done."])
  if (!request.text.includes("Pruned into")) throw new Error(`The prune failed: ${request.results.at(-5)?.text}`)

  const { messages } = await host.exportSession(session)
  const times = messages.slice(-8).flatMap((message) => {
    if ("parts" in message && Array.isArray(message.parts)) {
      return message.parts.flatMap((part) => (part.type === "tool" ? part.state.time.end - part.state.time.start : []))
    }
    const content = "content" in message ? (message.content ?? []) : []
    return content.flatMap((part) => (part.type === "tool" ? (part.time.completed ?? 0) - (part.time.ran ?? 0) : []))
  })
  return Object.fromEntries(Object.keys(calls).map((name, place) => [name, times.at(place - steps.length) ?? 0]))
}

async function commandTimes(host: Host, session: string, forks: boolean): Promise<Times> {
  const times: Times = {}
  async function run(id: string, line: string, words: string) {
    let answer = ""
    times[`/ctree ${line}`] = await elapsed(async () => {
      answer = await host.command(id, `/ctree ${line}`)
    })
    if (!answer.toLowerCase().includes(words.toLowerCase())) throw new Error(`/ctree ${line} answered: ${answer}`)
  }
  for (const [line, words] of Object.entries(COMMANDS)) await run(session, line, words)
  if (!forks) return times
  // V2's server cannot fork, so there the command names a fork that the host made.
  const fork = host.kind === "v2" ? await host.fork(session) : undefined
  await run(fork ?? session, "branch other", "other")
  const branch = fork ?? (await host.sessions()).find(({ title }) => title.startsWith("⎇ other ·"))?.id ?? ""
  await run(branch, "merge --discard", "discard")
  return times
}

async function tableOn(kind: HostKind): Promise<string> {
  const columns: Times[] = []
  for (const { title, messages, branches } of FIXTURES) {
    progress(`Features on ${kind}: ${title}`)
    await using host = await startHost(kind, { autoCompact: false })
    const data = syntheticSession(messages)
    const session = await host.importSession(data)
    const open: Times = branches > 0 ? {} : { "Open, no edits": await firstOpenTime(host, session) }
    const tools = await toolTimes(host, session)
    await addBranches(host, data, branches)
    const forks = kind === "v2" || messages <= LONGEST_V1_FORK
    const screen = await screenTimes(host, session, forks)
    columns.push({ ...open, ...screen, ...tools, ...(await commandTimes(host, session, forks)) })
  }
  const cell = (time: number | undefined) => (time === undefined ? "not run" : duration(time))
  return table([
    [`OpenCode ${kind.toUpperCase()}`, ...FIXTURES.map(({ title }) => title)],
    ...Object.keys(columns[0] ?? {}).map((what) => [what, ...columns.map((times) => cell(times[what]))]),
  ])
}

/** Every feature through the real TUI, the model's tools and `/ctree`. */
export async function featureTimes(): Promise<string> {
  const tables: string[] = []
  for (const kind of HOSTS) tables.push(await tableOn(kind))
  return tables.join("\n\n")
}
