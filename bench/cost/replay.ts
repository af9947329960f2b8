import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { type Host, type HostOptions, type ProviderRequest, startHost, tempFolder } from "../../test/rig/index.ts"
import type { RecordedTurn } from "./script.ts"

/** Its window holds any session, since the host does not compact here. */
const MODEL = "mock/huge"

const PROBE_RESULT = { text: "A recorded result.", failed: false }
const PROBE: RecordedTurn = {
  prompt: "Probe.",
  steps: [
    { text: "", reasoning: "", calls: [{ id: "probe", name: "glob", input: { pattern: "*" }, result: PROBE_RESULT }] },
    { text: "Done.", reasoning: "", calls: [] },
  ],
}

export interface Replayer extends AsyncDisposable {
  /** Plays a session in a new one and returns its requests, one for each step. */
  play(script: readonly RecordedTurn[]): Promise<ProviderRequest[]>
}

/** The real OpenCode V2, with a model that repeats recorded steps and tools that return recorded results. `names` are the tools that were called. */
export async function startReplayer(
  plugin: Pick<HostOptions, "plugin" | "options">,
  names: readonly string[],
): Promise<Replayer> {
  const folder = tempFolder("results")
  const host = await startHost("v2", {
    ...plugin,
    autoCompact: false,
    extraPlugins: [{ spec: join(import.meta.dir, "replay-plugin"), options: { folder, names } }],
  })
  // Without the stand-in, the host would really run the recorded commands.
  const [, answered] = await play(host, folder, [PROBE])
  if (!answered?.text.includes(PROBE_RESULT.text)) {
    await host.stop()
    throw new Error("This OpenCode does not let a plugin stand in for its tools, so nothing was replayed.")
  }
  return { play: (script) => play(host, folder, script), [Symbol.asyncDispose]: host.stop }
}

async function play(host: Host, folder: string, script: readonly RecordedTurn[]): Promise<ProviderRequest[]> {
  host.provider.reset()
  const session = await host.createSession()
  for (const { prompt, steps } of script) {
    for (const { id, result } of steps.flatMap((step) => step.calls)) {
      writeFileSync(join(folder, `${id}.json`), JSON.stringify(result))
    }
    const replies = steps.map((step) => ({ ...step, calls: [...step.calls] }))
    await host.turn(session, prompt, replies, { model: MODEL })
  }
  const requests = host.provider.requests.filter((request) => request.kind === "chat")
  const steps = script.flatMap((turn) => turn.steps).length
  const [violation] = host.provider.violations
  if (violation) throw new Error(`The provider refused a request (${violation}).`)
  if (requests.length !== steps) throw new Error(`${steps} steps were recorded, and ${requests.length} were played.`)
  return requests
}
