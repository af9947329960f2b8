import type { Host } from "../harness/host/host.ts"
import type { ModelName } from "../harness/provider/models.ts"
import { RACE_PROMPT } from "./race.ts"

const CROP = "/ctree crop --top --apply"

/** The demo without a terminal: prints the tree, and what a crop does to the request that the provider receives. */
export async function printTour(host: Host, session: string, model: ModelName): Promise<void> {
  async function run(command: string) {
    console.log(`\n> ${command}\n${await host.command(session, command)}`)
  }

  async function measure() {
    const { tokens, raw, violation, status } = await host.turn(session, "Where are we?", ["ok"], { model })
    if (status !== 200) throw new Error(`The provider refused the request: ${violation}`)
    return `${tokens.toLocaleString("en-US")} tokens (${Buffer.byteLength(raw).toLocaleString("en-US")} bytes)`
  }

  await run("/ctree tree")
  const before = await measure()
  // In a long session that request sets off a trim, which would otherwise go unexplained.
  await run("/ctree status")
  await run(CROP)
  const after = await measure()
  console.log(`\nRequest before the crop: ${before}\nRequest after the crop:  ${after}`)
}

/** What `/race` does in the TUI, with the commands that every client has. */
export async function printRace(host: Host, session: string): Promise<void> {
  console.log(`\nThree forks, each after /ctree branch NAME --worktree, now get "${RACE_PROMPT}" at once.`)
  const forks = new Map<string, ModelName>()
  for (const model of ["mock/big", "mock/huge", "mock-openai/gpt-5.6"] as const) {
    const fork = await host.fork(session)
    await host.command(fork, `/ctree branch ${model.split("/")[1]} --worktree`)
    forks.set(fork, model)
  }
  await Promise.all([...forks].map(([fork, model]) => host.prompt(fork, RACE_PROMPT, { model })))
  console.log(`\n> /ctree compare\n${await host.command(session, "/ctree compare")}`)
}
