import { parseArgs } from "node:util"
import type { HostKind } from "../harness/host/binary.ts"
import { fromUser } from "../harness/program.ts"
import { readExport } from "../harness/sessions/export-file.ts"
import { isV2Export, type SessionExport } from "../harness/sessions/formats.ts"

export const USAGE = `Usage: npm start [-- [--v1 | --v2] [FILE]]

Opens OpenCode with this plugin, a scripted model and a sample session, in a home that is deleted afterwards.

  --v1, --v2  The host. By default V2, or the one that wrote FILE.
  FILE        An "opencode export" file, plain or gzipped, to open instead of the sample.`

export interface Demo {
  kind: HostKind
  /** The export to open, when it is not the sample. */
  file?: SessionExport
}

/** What the command line asks for. Throws an error that a user can act on. */
export async function readArguments(args: string[]): Promise<Demo | "help"> {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, strict: false })
  const unknown = Object.keys(values).find((name) => !["v1", "v2", "help", "h"].includes(name))
  if (unknown) throw new Error(`Unknown option "${unknown}".\n\n${USAGE}`)
  if (values.help || values.h) return "help"
  if (values.v1 && values.v2) throw new Error("Choose one of --v1 and --v2.")
  if (positionals.length > 1) throw new Error(`Give one file at most.\n\n${USAGE}`)

  const chosen = values.v1 ? "v1" : values.v2 ? "v2" : undefined
  const [path] = positionals
  if (path === undefined) return { kind: chosen ?? "v2" }

  const file = await readExport(fromUser(path))
  if (!isV2Export(file)) return { kind: chosen ?? "v1", file }
  if (chosen === "v1") throw new Error(`${path} was written by OpenCode V2, and V1 cannot open it. Leave out --v1.`)
  return { kind: "v2", file }
}
