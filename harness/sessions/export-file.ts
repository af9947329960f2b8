import { readFileSync } from "node:fs"
import { gunzipSync } from "node:zlib"
import type { SessionExport } from "./formats.ts"

const UNREADABLE: Record<string, string> = {
  ENOENT: "does not exist",
  EISDIR: "is a folder",
  EACCES: "may not be read",
}

/** Reads an `opencode export` file of either host, plain or gzipped. Throws an error that a user can act on. */
export async function readExport(path: string): Promise<SessionExport> {
  function attempt<T>(step: () => T, problem: (error: NodeJS.ErrnoException) => string): T {
    try {
      return step()
    } catch (error) {
      throw new Error(`${path} ${problem(error as NodeJS.ErrnoException)}.`)
    }
  }

  const stored = attempt(
    () => readFileSync(path),
    (error) => UNREADABLE[error.code ?? ""] ?? `cannot be read: ${error.message}`,
  )
  const bytes = attempt(
    () => (stored[0] === 0x1f && stored[1] === 0x8b ? gunzipSync(stored) : stored),
    () => "is a damaged gzip file",
  )
  // V1 prints a line of progress that ends up in the file when both outputs are redirected.
  const text = (await new Blob([bytes]).text()).replace(/^Exporting session: \w+/, "").trim()
  if (!text) throw new Error(`${path} is empty.`)
  const data: unknown = attempt(
    () => JSON.parse(text),
    () =>
      text.startsWith("{")
        ? "is not complete JSON. A pipe can cut an export short, so redirect it straight to a file"
        : "is not JSON",
  )
  if (!isExport(data)) throw new Error(`${path} is not an OpenCode export: it needs "info" and a list of "messages".`)
  return data
}

function isExport(data: unknown): data is SessionExport {
  const { info, messages } = (data ?? {}) as { info?: { id?: unknown }; messages?: unknown }
  return (
    typeof info?.id === "string" &&
    Array.isArray(messages) &&
    messages.every((message) => typeof (message?.info ?? message)?.id === "string")
  )
}
