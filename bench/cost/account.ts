import { posix } from "node:path"
import { pathsOf } from "../../src/core/transcript/call.ts"
import type { Call } from "../../src/core/transcript/entry.ts"
import { type ProviderRequest, startsWith } from "../../test/rig/index.ts"
import type { RecordedCall, RecordedStep } from "./script.ts"

/** Against the price of plain input. */
export const RATES = { read: 0.1, write: 1.25 }

/** What one replay of a session came to. */
export interface Account {
  /** In tokens at the plain input price. */
  readonly bill: number
  /** The size of each request, in tokens. */
  readonly sizes: readonly number[]
  /** Requests that did not start with the one before. */
  readonly breaks: number
  /** Steps that changed a file which had been read. */
  readonly edits: number
  /** Those of them for which no read of the file was left in the request. */
  readonly blindEdits: number
}

/** Each request is the one that its step answered. */
export function accountOf(requests: readonly ProviderRequest[], steps: readonly RecordedStep[]): Account {
  let bill = 0
  for (const { usage } of requests) {
    if (usage) bill += usage.input + usage.cacheRead * RATES.read + usage.cacheWrite * RATES.write
  }
  return {
    bill,
    sizes: requests.map((request) => request.tokens),
    breaks: requests.filter((request, index) => !startsWith(request, requests[index - 1] ?? request)).length,
    ...countEdits(requests, steps),
  }
}

const CHANGING_TOOLS = new Set(["edit", "multiedit", "write", "patch", "apply_patch"])

function countEdits(requests: readonly ProviderRequest[], steps: readonly RecordedStep[]) {
  const reads: RecordedCall[] = []
  const count = { edits: 0, blindEdits: 0 }
  steps.forEach(({ calls }, index) => {
    const isShown = ({ id, result }: RecordedCall) =>
      requests[index]?.results.some((sent) => sent.id === id && sent.text.includes(result.text))
    const readsByFile = calls
      .filter((call) => CHANGING_TOOLS.has(call.name))
      .flatMap(filesOf)
      .map((file) => reads.filter((read) => filesOf(read).some((other) => isSameFile(file, other))))
      .filter((found) => found.length > 0)
    if (readsByFile.length > 0) count.edits++
    if (readsByFile.some((found) => !found.some(isShown))) count.blindEdits++
    reads.push(...calls.filter((call) => call.name === "read" && !call.result.failed))
  })
  return count
}

const filesOf = ({ input }: RecordedCall): string[] =>
  pathsOf({ input } as Call).map((path) => posix.normalize(`/${path.replaceAll("\\", "/")}`))

/** A patch names a file from the project's folder, and a read usually in full. */
const isSameFile = (a: string, b: string): boolean => a.endsWith(b) || b.endsWith(a)
