import { join } from "node:path"
import { removeFolder, tempFolder } from "../../harness/cleanup.ts"
import { Home } from "../../harness/host/home.ts"
import { filler, HOSTS, type Host, startHost, until } from "../../harness/index.ts"
import { worktreesIn } from "../../src/store/worktrees/open.ts"
import { FILES, sourceFile } from "../files/project.ts"
import { elapsed, median } from "../measure.ts"
import { table, whole } from "../table.ts"

const ROUNDS = 3
const RACERS = ["mock/big", "mock/huge", "mock-anthropic/big"]
/** How long the model takes over each of a racing branch's two requests. */
const MODEL_MS = 2000

/** Ours against git's own, in alternation, on a project with uncommitted work. */
export async function worktreeTimes(): Promise<string> {
  const home = new Home(tempFolder("bench-worktree"))
  for (let number = 0; number < FILES; number++) home.writeFile(...sourceFile(number, 0))
  home.git("config", "gc.auto", "0")
  home.commit("Everything")
  home.git("repack", "-adq")
  for (let number = 0; number < 100; number++) home.writeFile(...sourceFile(number * 199, 1))
  const { worktrees } = worktreesIn(home.project, { data: join(home.root, "data") })({ copy: [], timeout: 1 })

  const unsaved = await elapsed(() => worktrees.create("first"))
  const plain: number[] = []
  const ours: number[] = []
  for (let round = 0; round < ROUNDS; round++) {
    plain.push(
      await elapsed(() => home.git("worktree", "add", "--quiet", "--detach", join(home.root, `plain${round}`))),
    )
    ours.push(await elapsed(() => worktrees.create("next")))
  }
  removeFolder(home.root)
  const row = (name: string, ms: number) => [name, whole(ms), (ms / median(plain)).toFixed(2)]
  return table([
    [`${whole(FILES)} files`, "Wall, ms", "Times git's"],
    row("`git worktree add`", median(plain)),
    row("Our worktree", median(ours)),
    row("The same, if the project's files were never saved", unsaved),
  ])
}

/** The share of a fork's first request that is read from the cache, and what that request costs. */
async function firstRequest(host: Host, trunk: string, flags: string): Promise<string> {
  const fork = await host.fork(trunk)
  await host.command(fork, `/ctree branch side ${flags}`)
  const { usage, tokens, cost } = await host.turn(fork, `carry on ${flags}`)
  return `${whole(usage?.cacheRead ?? 0)} of ${whole(tokens)}, $${cost?.prompt.toFixed(3)}`
}

/** From the user's yes until each branch's first request arrives, and until its last is answered. */
async function race(host: Host, session: string): Promise<{ from: number; to: number }[]> {
  await using tui = await host.tui({ session })
  await tui.waitFor("ctx ")
  await tui.submit(`/race ${RACERS.map((model) => `--model ${model}`).join(" ")} go`)
  await tui.waitFor("Race 3 branches?")
  const started = performance.now()
  const spans = new Map<string, { from: number; to: number }>()
  host.provider.respond(async ({ model }) => {
    const known = spans.get(model)
    if (!known) spans.set(model, { from: performance.now() - started, to: 0 })
    await Bun.sleep(MODEL_MS)
    if (!known) return { calls: [host.tools.shell("echo done > done.txt")] }
    known.to = performance.now() - started
    return "done"
  })
  await tui.press("enter")
  await until(() => [...spans.values()].filter(({ to }) => to > 0).length === RACERS.length, undefined, 120_000)
  return [...spans.values()]
}

export async function raceTimes(): Promise<string> {
  const cache = [["Host", "Cached tokens and cost, same folder", "In a worktree"]]
  const times = [
    ["Host", "All three have started, ms", "All work at once, ms", "The last ends, ms", "One after another, ms"],
  ]
  for (const kind of HOSTS) {
    await using host = await startHost(kind, { options: { files: { enabled: true } } })
    const trunk = await host.createSession()
    for (const name of ["one", "two", "three"])
      await host.turn(trunk, `read ${name}`, [{ calls: [host.tools.shellResult(filler(10_000, name))] }, "read"])
    const name = kind.toUpperCase()
    cache.push([name, await firstRequest(host, trunk, ""), await firstRequest(host, trunk, "--worktree")])

    const spans = await race(host, trunk)
    const [allBegun, ends] = [Math.max(...spans.map(({ from }) => from)), spans.map(({ to }) => to)]
    const inTurn = spans.reduce((total, { from, to }) => total + to - from, 0)
    times.push([name, ...[allBegun, Math.min(...ends) - allBegun, Math.max(...ends), inTurn].map(whole)])
  }
  return `${table(times)}\n\n${table(cache)}`
}
