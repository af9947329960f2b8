import { formatTime } from "../../core/index.ts"
import type { App } from "../app.ts"
import { noArguments, parseFlags } from "../commands/arguments.ts"
import type { Fault } from "../journal/service.ts"

/**
 * A command that only reads. `read` works out all that it has to say, as a plain value that survives JSON. The
 * renderings are given that value and nothing else, so they cannot disagree. To add one, export a `report` from a
 * file in this folder and give it a row in the command table.
 */
export interface Report<Data> {
  read(app: App, session: string): Promise<Data>
  /** Rows that do not apply are left out. */
  toText(data: Data): { title: string; rows: readonly (string | false | undefined)[] }
  /** Shows it on the screen instead, and says whether there is a screen. */
  open?(app: App, session: string): boolean
  /** What `--export` writes, and where by default. */
  toFile?(data: Data): { name: string; text: string; contents: string }
}

/** The one way from the command table to a report. */
export async function runReport<Data>(report: Report<Data>, app: App, session: string, args: string): Promise<void> {
  const { toFile } = report
  const { values, positionals } = parseFlags(args.replace(/(--export)=/i, "$1 "), toFile ? EXPORT : {})
  const exports = toFile && "export" in values
  noArguments(positionals.slice(exports ? 1 : 0))
  if (!exports && report.open?.(app, session)) return
  const data = await report.read(app, session)
  if (exports) {
    const { name, text, contents } = toFile(data)
    const path = await app.journals.saveExport(session, positionals[0] || name, text)
    return app.ui.say(`Exported ${contents} to ${path}`, "success")
  }
  const { title, rows } = report.toText(data)
  await app.ui.show(title, rows.filter((row) => typeof row === "string").join("\n"))
}

const EXPORT = { export: { type: "boolean" } } as const
const MOST_FAULTS = 5

/** The newest faults, a row each. One from another session names it. */
export const faultRows = (faults: readonly Fault[], session: string): string[] =>
  faults.slice(-MOST_FAULTS).map((fault) => {
    const where = fault.session === undefined || fault.session === session ? "" : ` in ${fault.session}`
    return `⚠ Fault${where}, last at ${formatTime(fault.at)}: ${fault.cause}`
  })
