import type { ModelName } from "../../harness/provider/models.ts"
import { change, progress } from "../table.ts"
import type { Account } from "./account.ts"
import type { Actor } from "./actor.ts"
import { withBaseline } from "./baselines.ts"
import { startRealReplayer } from "./real.ts"
import type { PluginSetup, Replayer } from "./replayer.ts"
import { simulatedReplayer } from "./simulated/replayer.ts"

/** One model for each cache rule. */
export const PRICED_ROUTES = {
  claude: "mock-anthropic/claude-sonnet-4-6",
  openai: "mock-openai/gpt-5.4",
  "openai-5.6": "mock-openai/gpt-5.6",
  gemini: "mock-google/gemini-3.1-pro-preview",
  deepseek: "mock-deepseek/deepseek-v4-pro",
} satisfies Record<string, ModelName>

export type RouteName = keyof typeof PRICED_ROUTES

/** A session to replay. */
export interface Play {
  readonly name: string
  /** Sessions of one group are totalled together. */
  readonly group: string
  /** The names of the tools that it calls. */
  readonly tools: readonly string[]
  /** Differs whenever the session does. */
  readonly source: string
  /** Set when it plays on this model alone. */
  readonly model?: ModelName
  actor(): Actor
}

export interface Replayed {
  readonly name: string
  readonly group: string
  readonly route: RouteName
  readonly off: Account
  readonly on: Account
}

export interface Method {
  readonly plugin: PluginSetup
  readonly routes: readonly RouteName[]
  readonly simulated: boolean
}

/** Replays each session on each route, without the plugin and with it. */
export async function replayAll(plays: readonly Play[], { plugin, routes, simulated }: Method): Promise<Replayed[]> {
  await using hosts = new AsyncDisposableStack()
  const tools = [...new Set(plays.flatMap((play) => play.tools))]
  const start = async (setup?: PluginSetup) =>
    hosts.use(simulated ? simulatedReplayer(setup) : await startRealReplayer(setup, tools))
  const withPlugin = await start(plugin)
  let without: Replayer | undefined

  const replayed: Replayed[] = []
  for (const route of routes) {
    for (const { name, group, source, actor, model: only } of plays) {
      if (only && route !== "claude") continue
      const model = only ?? PRICED_ROUTES[route]
      const alone = async () => {
        without ??= await start()
        return without.play(actor(), model)
      }
      try {
        const off = await (simulated ? alone() : withBaseline(`${name} ${source} ${model}`, alone))
        const on = await withPlugin.play(actor(), model)
        replayed.push({ name, group, route, off, on })
        if (!simulated)
          progress(
            `${name} on ${route}: $${off.bill.toFixed(3)} → $${on.bill.toFixed(3)}, ${change(on.bill, off.bill)}`,
          )
      } catch (error) {
        throw new Error(`${name} on ${route}: ${(error as Error).message}`, { cause: error })
      }
    }
  }
  return replayed
}
