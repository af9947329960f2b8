import { type Call, type Entry, isStep } from "./entry.ts"

const PATH_FIELDS = ["filePath", "file_path", "path", "file", "filename", "notebookPath"]
const MAIN_FIELDS = ["command", "pattern", ...PATH_FIELDS, "url", "query", "name", "description"]
const PATCHED_FILE = /^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$/gm
const WRITING_TOOLS = new Set(["edit", "write", "multiedit", "patch", "apply_patch", "notebookedit"])

const isRecord = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null

const isText = (value: unknown): value is string => typeof value === "string" && value !== ""

/** The argument that says what a call was about: its command, path, pattern or address. */
export function mainArgument({ input }: Call): string {
  if (!isRecord(input)) return ""
  for (const field of MAIN_FIELDS) {
    const value = input[field]
    if (isText(value)) return value
  }
  return pathsIn(input, 0)[0] ?? Object.values(input).find(isText) ?? ""
}

/** Every file that a call names, those in a patch included. */
export const pathsOf = (call: Call): string[] => pathsIn(call.input, 2)

function pathsIn(value: unknown, depth: number): string[] {
  if (!isRecord(value)) return []
  return Object.entries(value).flatMap(([field, inner]) => {
    if (!isText(inner)) return depth > 0 ? pathsIn(inner, depth - 1) : []
    if (PATH_FIELDS.includes(field)) return [inner]
    return field.startsWith("patch") ? Array.from(inner.matchAll(PATCHED_FILE), (match) => match[1]?.trim() ?? "") : []
  })
}

export const callsOf = (entries: readonly Entry[]): Call[] => entries.filter(isStep).flatMap((step) => step.calls)

/** `path` from the project's folder, with forward slashes. A path outside it stays whole. */
export function projectPath(path: string, directory: string): string {
  const root = `${directory.replaceAll("\\", "/").replace(/\/$/, "")}/`
  const slashed = path.replaceAll("\\", "/")
  return slashed.startsWith(root) ? slashed.slice(root.length) : slashed.replace(/^\.\//, "")
}

/** The files that these messages changed, by the host's snapshots and by the calls that write. */
export function changedFiles(entries: readonly Entry[], directory: string): string[] {
  const written = callsOf(entries).filter((call) => call.status === "ok" && WRITING_TOOLS.has(call.tool))
  const paths = [...written.flatMap(pathsOf), ...entries.filter(isStep).flatMap((step) => step.files ?? [])]
  return [...new Set(paths.map((path) => projectPath(path, directory)))].sort()
}
