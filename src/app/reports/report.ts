import { escapedJson, formatTime } from "../../core/index.ts"
import type { App } from "../app.ts"
import { BadArguments, noArguments, parseFlags, SWITCH, VALUE } from "../commands/arguments.ts"
import { EXPORT_FOLDER, type Fault } from "../journal/service.ts"

/** Goes up when a field of any report is removed or changes its meaning. docs/reports.md has the shapes. */
const JSON_VERSION = 1

/**
 * A command that only reads. `read` works out all that it has to say, as a plain value that survives JSON. The
 * renderings are given that value and nothing else, so they cannot disagree. To add one, export a `report` from a
 * file in this folder, give it a row in the command table, and describe its data in docs/reports.md.
 */
export interface Report<Data> {
  /** It quotes nothing that `Cropped` has, unless it is asked to. */
  read(app: App, session: string, asked?: { includeCropped?: boolean }): Promise<Data>
  /** Rows that do not apply are left out. */
  toText(data: Data): { title: string; rows: readonly (string | false | undefined)[] }
  /** Shows it on the screen instead, and says whether there is a screen. */
  open?(app: App, session: string): boolean
  /** What `--export` writes, and where by default. */
  toFile?(data: Data): { name: string; text: string; contents: string }
}

export const REPORT_FLAGS = {
  json: SWITCH,
  out: VALUE,
  "include-cropped": SWITCH,
} as const

/** The way from the command table to a report. `name` is its word after `/ctree`. */
export async function runReport<Data>(report: Report<Data>, app: App, session: string, args: string, name: string) {
  const { toFile } = report
  const flags = { ...REPORT_FLAGS, ...(toFile && ({ export: SWITCH } as const)) }
  const { values, positionals } = parseFlags(args.replace(/(--export)=/i, "$1 "), flags as typeof REPORT_FLAGS)
  const exports = toFile && "export" in values
  noArguments(positionals.slice(exports ? 1 : 0))
  if (exports && (values.json || values.out)) throw new BadArguments("Give --export, or --json and --out, not both.")
  if (Object.keys(values).length === 0 && report.open?.(app, session)) return
  if (!exports) return giveReport(report, app, session, values, name)
  // The records go word for word, as the user confirmed them.
  const file = toFile(await report.read(app, session, { includeCropped: true }))
  const { path } = await app.journals.saveExport(session, positionals[0] || file.name, file.text)
  app.ui.say(`Exported ${file.contents} to ${path}`, "success")
}

type ReportFlags = ReturnType<typeof parseFlags<typeof REPORT_FLAGS>>["values"]

/** For a command that reads its own arguments, and is a report in only some of its forms. */
export async function giveReport<Data>(
  report: Report<Data>,
  app: App,
  session: string,
  values: ReportFlags,
  name: string,
) {
  const out = fileNamed(values.out)
  const includeCropped = values["include-cropped"]
  const data = await report.read(app, session, { includeCropped })
  const { title, body } = values.json ? { title: "", body: toJson(name, session, data) } : inWords(report, data)
  // An answer stays in OpenCode's storage, so cropped text goes only to a file.
  if (out === undefined && !includeCropped) return app.ui.show(title, body)
  const text = `${title ? `${title}\n` : ""}${body}\n`
  const saved = await app.journals.saveExport(session, out ?? defaultFile(session, name, values.json), text)
  app.ui.say(`Wrote ${saved.path}`, "success")
  if (includeCropped && saved.couldBeCommitted) app.ui.say(notIgnored("cropped text"), "warning", "⚠")
}

function inWords<Data>(report: Report<Data>, data: Data) {
  const { title, rows } = report.toText(data)
  return { title, body: rows.filter((row) => typeof row === "string").join("\n") }
}

/** Escaped, so that the value is the same wherever it is printed. */
export const toJson = (report: string, session: string, data: unknown): string =>
  escapedJson({ report, version: JSON_VERSION, session, data }, 2)

export function fileNamed(typed: string | undefined): string | undefined {
  if (typed?.trim() === "") throw new BadArguments("The file name is empty.")
  return typed?.trim()
}

export const defaultFile = (session: string, name: string, isJson = false): string =>
  `${EXPORT_FOLDER}/${name}-${session}.${isJson ? "json" : "txt"}`

export const notIgnored = (contents: string): string =>
  `Git does not ignore this file, and it holds ${contents}. Add it to .gitignore, or give no file name.`

export const MORE_IN_JSON = "more, which --json lists"

const MOST_FAULTS = 5

/** The newest faults, a row each. One from another session names it. */
export const faultRows = (faults: readonly Fault[], session: string): string[] =>
  faults.slice(-MOST_FAULTS).map((fault) => {
    const where = fault.session === undefined || fault.session === session ? "" : ` in ${fault.session}`
    return `⚠ Fault${where}, last at ${formatTime(fault.at)}: ${fault.cause}`
  })
