import { existsSync, writeFileSync } from "node:fs"
import { join, resolve } from "node:path"
import type { ParseArgsOptionsConfig, parseArgs } from "node:util"
import { CHECKOUT } from "../../harness/host/binary.ts"
import { CHART } from "../page.ts"
import { obeyingNudges } from "./actor.ts"
import { contextChart } from "./chart.ts"
import type { PluginSetup } from "./replayer.ts"
import { costReport } from "./report.ts"
import { type Play, PRICED_ROUTES, type RouteName, replayAll } from "./run.ts"
import { scenarios } from "./scenarios.ts"
import { HALVES, LENGTHS, playsOf, readSessions } from "./sessions.ts"

const ROUTE_NAMES = Object.keys(PRICED_ROUTES) as RouteName[]

export const COST_FLAGS = {
  fast: { type: "boolean" },
  route: { type: "string" },
  length: { type: "string" },
  half: { type: "string" },
  only: { type: "string" },
  scenarios: { type: "boolean" },
  plugin: { type: "string" },
  options: { type: "string" },
  obey: { type: "boolean" },
  reasoning: { type: "boolean" },
  pauses: { type: "boolean" },
  brief: { type: "boolean" },
  json: { type: "string" },
  chart: { type: "string" },
} satisfies ParseArgsOptionsConfig

export const COST_HELP = `  --fast           Runs the plugin in this process under a simulated V2, in seconds.
  --route A,B      Whose cache and prices: ${ROUTE_NAMES.join(", ")} or all. The default is claude.
  --length long    Only the long sessions, or with "short" the short ones.
  --half tune      Only the half for choosing constants, or with "confirm" the other.
  --only A,B       Only the sessions with one of these in their name.
  --scenarios      Adds made-up sessions: 40 files in view at once, and 1,000 steps.
  --plugin FOLDER  Measures another checkout of the plugin.
  --options JSON   The plugin's options.
  --obey           The model prunes whenever it is nudged. By default it never does.
  --reasoning      Replays the recorded reasoning too.
  --pauses         With --fast, keeps pauses over four minutes, so that caches expire.
  --brief          Prints the totals alone.
  --json FILE      Saves every account, with the size of each request.
  --chart FILE     Draws the size of each request of the longest session, as SVG.`

type Flags = ReturnType<typeof parseArgs<{ options: typeof COST_FLAGS }>>["values"] & { write?: boolean }

/** npm runs scripts in the package's folder, and says here where the user was. */
const located = (path: string) => resolve(process.env.INIT_CWD ?? ".", path)

/** Replays sessions and reports the bill. */
export async function cost(paths: readonly string[], flags: Flags): Promise<string> {
  if (flags.pauses && !flags.fast) throw new Error("--pauses needs --fast, since the real host goes by the real clock.")
  const named = flags.route === "all" ? ROUTE_NAMES : (flags.route ?? "claude").split(",")
  const routes = named.map((name) => oneOf("route", name, ROUTE_NAMES))
  const plugin = pluginOf(flags)
  const all = [...(paths.length > 0 ? await recorded(paths, flags) : []), ...(flags.scenarios ? scenarios() : [])]
  const plays = all.filter(({ name }) => (flags.only ?? "").split(",").some((part) => name.includes(part.trim())))
  const replayed = plays.length > 0 ? await replayAll(plays, { plugin, routes, simulated: flags.fast ?? false }) : []

  const [longest] = replayed
  if (!longest) throw new Error("No session with a reply is left to replay. Name other files, or drop a filter.")
  if (flags.chart || flags.write) writeFileSync(flags.chart ? located(flags.chart) : CHART, contextChart(longest))
  if (flags.json) writeFileSync(located(flags.json), JSON.stringify(replayed))
  return costReport(replayed, flags.brief)
}

async function recorded(paths: readonly string[], flags: Flags): Promise<Play[]> {
  const group = flags.length && LENGTHS[oneOf("length", flags.length, ["long", "short"])]
  const half = flags.half && oneOf("half", flags.half, HALVES)
  return playsOf(await readSessions(paths.map(located)), flags)
    .filter((play) => (!group || play.group === group) && (!half || play.half === half))
    .map((play) => (flags.obey ? { ...play, actor: () => obeyingNudges(play.actor()) } : play))
}

function pluginOf({ plugin, options = "{}" }: Flags): PluginSetup {
  const folder = plugin ? located(plugin) : CHECKOUT
  if (!existsSync(join(folder, "src/server.ts"))) throw new Error(`--plugin needs a checkout, and ${folder} is none.`)
  try {
    return { folder, options: JSON.parse(options) }
  } catch {
    throw new Error(`--options needs JSON, such as '{"maxContextLimit":50000}'.`)
  }
}

function oneOf<const Name extends string>(flag: string, given: string, names: readonly Name[]): Name {
  const name = names.find((name) => name === given.trim().toLowerCase())
  if (!name) throw new Error(`--${flag} takes one of ${names.join(", ")}, and not "${given}".`)
  return name
}
