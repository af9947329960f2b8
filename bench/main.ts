import { parseArgs } from "node:util"
import { runProgram } from "../harness/program.ts"
import { COST_FLAGS, COST_HELP, cost } from "./cost/command.ts"
import { writeSection } from "./page.ts"
import { PARTS, speed } from "./speed/command.ts"

const USAGE = `Usage: npm run bench -- cost FOLDER|FILE... [FLAG...]
       npm run bench -- speed [PART...] [--write]

  cost     Replays "opencode export" files through OpenCode V2 with the plugin off and on, and prints the bill.
  speed    Times the plugin. It is the default. Parts: ${Object.keys(PARTS).join(", ")}.
  --write  Also puts the figures in docs/performance.md.

Flags of cost:
${COST_HELP}`

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { ...COST_FLAGS, write: { type: "boolean" }, help: { type: "boolean", short: "h" } },
  })
  const [command = "speed", ...rest] = positionals
  function show(section: string, text: string) {
    console.log(`${text}\n`)
    if (values.write) writeSection(section, text)
  }
  if (values.help) return console.log(USAGE)
  if (command === "speed") return speed(rest, show)
  if (command !== "cost" || (rest.length === 0 && !values.scenarios)) throw new Error(USAGE)
  show("cost", await cost(rest, values))
}

await runProgram(main)
