import { resolve } from "node:path"
import { parseArgs } from "node:util"
import { messageOf } from "../src/app/errors.ts"
import { cost } from "./cost/command.ts"

const USAGE = `Usage: npm run bench -- cost FOLDER|FILE... [--chart FILE.svg]`

/** npm runs scripts in the package's folder, and says here where the user was. */
const located = (path: string) => resolve(process.env.INIT_CWD ?? ".", path)

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { chart: { type: "string" }, help: { type: "boolean", short: "h" } },
  })
  const [command, ...rest] = positionals
  if (values.help) return console.log(USAGE)
  if (command === "cost" && rest.length > 0) return cost(rest.map(located), values.chart && located(values.chart))
  throw new Error(USAGE)
}

await main().catch((error) => {
  console.error(messageOf(error))
  process.exit(1)
})
