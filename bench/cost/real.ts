import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { filler, type Host, type ModelName, type ProviderRequest, startHost, tempFolder } from "../../harness/index.ts"
import { type Account, Meter, REPORT_COMMAND, reportedSaving } from "./account.ts"
import { type Actor, type PlayedStep, stepWith } from "./actor.ts"
import { FIXED_TOKENS, type PluginSetup, type Replayer, reasoningOf, SUMMARY } from "./replayer.ts"

/** V2's own system prompt and tools, with the replay's stand-in. */
const HOST_TOKENS = 5560
const PROBE_RESULT = { text: "A recorded result.", failed: false }

/** The real OpenCode V2, with an actor for its model and tools that return recorded results. `names` are the tools called. */
export async function startRealReplayer(plugin: PluginSetup | undefined, names: readonly string[]): Promise<Replayer> {
  const folder = tempFolder("results")
  const host = await startHost("v2", {
    plugin: plugin?.folder ?? false,
    options: plugin?.options,
    // No file changes, and git would be asked about it at every step.
    config: { snapshots: false },
    extraPlugins: [{ spec: join(import.meta.dir, "replay-plugin"), options: { folder, names } }],
  })
  host.home.writeFile("AGENTS.md", filler(FIXED_TOKENS - HOST_TOKENS, "rule"))
  // Without the stand-in, the host would really run the recorded commands.
  const probe = stepWith([{ id: "probe", name: "glob", input: { pattern: "*" }, result: PROBE_RESULT }])
  storeResults(folder, probe)
  const answered = await host.turn(await host.createSession(), "Probe.", [{ calls: [...probe.calls] }])
  if (!answered.text.includes(PROBE_RESULT.text)) {
    await host.stop()
    throw new Error("This OpenCode does not let a plugin stand in for its tools, so nothing was replayed.")
  }
  return {
    play: (actor, model) => play(host, folder, actor, model, plugin !== undefined),
    [Symbol.asyncDispose]: host.stop,
  }
}

function storeResults(folder: string, { calls }: PlayedStep): void {
  for (const { id, result } of calls) if (result) writeFileSync(join(folder, `${id}.json`), JSON.stringify(result))
}

async function play(host: Host, folder: string, actor: Actor, model: ModelName, reports: boolean): Promise<Account> {
  const { provider } = host
  const meter = new Meter()
  const steps = new WeakMap<ProviderRequest, PlayedStep>()
  let last: PlayedStep | undefined
  /** Requests are let go once they are billed, or a long session would hold gigabytes. */
  function collect(count: number) {
    for (const request of provider.requests.splice(0, count)) {
      if (!request.cost) throw new Error(`The provider refused a request (${request.violation}).`)
      meter.add(request, request.cost, steps.get(request))
    }
  }

  provider.reset()
  provider.respond((request) => {
    collect(provider.requests.indexOf(request))
    if (request.kind === "compaction") return SUMMARY
    provider.cache.now += actor.pause()
    last = actor.reply(request)
    steps.set(request, last)
    storeResults(folder, last)
    return { text: last.text, reasoning: reasoningOf(last, model), calls: [...last.calls] }
  })
  const session = await host.createSession()
  for (const [turn, prompt] of actor.prompts.entries()) {
    await host.prompt(session, prompt, turn === 0 ? { model } : {})
    collect(provider.requests.length)
    if (last?.calls.length !== 0) {
      throw new Error(`Turn ${turn + 1} ended early: ${(await host.messages(session)).at(-1)?.error}`)
    }
    last = undefined
  }
  return meter.close(actor, reports ? reportedSaving(await host.command(session, REPORT_COMMAND), model) : undefined)
}
