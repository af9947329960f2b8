import { argumentExcerpt } from "../format.ts"
import { type Call, type Entry, isStep } from "./entry.ts"

const MAIN_FIELDS = ["command", "pattern", "url", "query", "name", "description"]

const NAME_CHARS = 80

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null

const isText = (value: unknown): value is string => typeof value === "string" && value !== ""

/** The argument that says what a call was about: its command, path, pattern or address. */
export function mainArgument({ input, effect, paths: [path] }: Call): string {
  if (path !== undefined && (effect === "read" || effect === "write")) return path
  if (!isRecord(input)) return ""
  for (const field of MAIN_FIELDS) {
    const value = input[field]
    if (isText(value)) return value
  }
  return path ?? Object.values(input).find(isText) ?? ""
}

export const callTitle = (call: Call): string => `${call.tool} ${argumentExcerpt(mainArgument(call), 60)}`.trim()

/** Every name that a pattern may know a call by. */
export const namesOf = ({ tool, script }: Call): readonly string[] =>
  script ? [script.runner, ...script.tools] : [tool]

/** Whether making the call again is harmless, and gives what it gave before or something newer. */
export const isRepeatable = ({ effect, status }: Call): boolean =>
  status === "ok" && (effect === "read" || effect === "search" || effect === "fetch")

export const callsOf = (entries: readonly Entry[]): Call[] => entries.filter(isStep).flatMap((step) => step.calls)

export const fileName = (path: string): string => /[^\\/]*(?=[\\/]*$)/.exec(path.slice(-NAME_CHARS))?.[0] ?? ""

const PRINTS_FILE = /(?:^|[;&|]\s*)(?:cat|sed|head|tail|nl)\s[^;&|<>\n]*?([\w.-]+\.\w+)['"]?\s*(?=$|[;&|])/gm
const COMMAND_CHARS = 300

/** The files whose lines a call shows or writes. By name alone, since reads, patches and commands spell paths differently. */
export function fileNamesOf(call: Call): string[] {
  if (call.effect === "read" || call.effect === "write") return call.paths.map(fileName)
  if (call.effect !== "run") return []
  return [...mainArgument(call).slice(0, COMMAND_CHARS).matchAll(PRINTS_FILE)].map(([, name = ""]) => name)
}

/** `path` from the project's folder, with forward slashes. A path outside it stays whole. */
export function projectPath(path: string, directory: string): string {
  const root = `${directory.replaceAll("\\", "/").replace(/\/$/, "")}/`
  const slashed = path.replaceAll("\\", "/")
  return slashed.startsWith(root) ? slashed.slice(root.length) : slashed.replace(/^\.\//, "")
}

/** The files that these messages changed, by the host's snapshots and by the calls that write. */
export function changedFiles(entries: readonly Entry[], directory: string): string[] {
  const written = callsOf(entries).filter((call) => call.status === "ok" && call.effect === "write")
  const paths = [
    ...written.flatMap((call) => call.paths),
    ...entries.filter(isStep).flatMap((step) => step.files ?? []),
  ]
  return [...new Set(paths.map((path) => projectPath(path, directory)))].sort()
}
