import { resolve } from "node:path"
import { parseArgs } from "node:util"
import { messageOf } from "../src/app/errors.ts"
import { cost } from "./cost/command.ts"
import { CHART, writeSection } from "./page.ts"
import { PARTS, speed } from "./speed/command.ts"

const USAGE = `Usage: npm run bench -- cost FOLDER|FILE... [--chart FILE.svg] [--write]
       npm run bench -- speed [PART...] [--write]

  cost     Replays "opencode export" files through OpenCode V2 with the plugin off and on, and prints the bill.
  speed    Times the plugin. It is the default. Parts: ${Object.keys(PARTS).join(", ")}.
  --chart  Draws the size of each request of the longest session.
  --write  Also puts the figures in docs/performance.md.`

/** npm runs scripts in the package's folder, and says here where the user was. */
const located = (path: string) => resolve(process.env.INIT_CWD ?? ".", path)

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { chart: { type: "string" }, write: { type: "boolean" }, help: { type: "boolean", short: "h" } },
  })
  const [command = "speed", ...rest] = positionals
  function show(section: string, text: string) {
    console.log(`${text}\n`)
    if (values.write) writeSection(section, text)
  }
  if (values.help) return console.log(USAGE)
  if (command === "speed") return speed(rest, show)
  if (command !== "cost" || rest.length === 0) throw new Error(USAGE)
  const chart = values.chart ? located(values.chart) : values.write ? CHART : undefined
  show("cost", await cost(rest.map(located), chart))
}

await main().catch((error) => {
  console.error(messageOf(error))
  process.exitCode = 1
})
// A turn that was given up on may still hold a timer or a socket.
process.exit()
