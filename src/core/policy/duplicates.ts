import type { StubEdit } from "../journal/edit.ts"
import { memoized } from "../memo.ts"
import type { Options } from "../options.ts"
import { callsOf } from "../transcript/call.ts"
import { type Call, type Entry, startsTurn } from "../transcript/entry.ts"
import { textTokens } from "../transcript/tokens.ts"
import { stubEdit } from "./cuts.ts"
import { type CallTest, listedTools } from "./protection.ts"

/** The stubs of deduplication and of error purging, as far as the options allow each. */
export function tidyingStubs(
  sent: readonly Entry[],
  { deduplication, purgeErrors }: Options["strategies"],
  canStub: CallTest,
): StubEdit[] {
  const except = (tools: readonly string[]): CallTest => {
    const isListed = listedTools(tools)
    return (call) => canStub(call) && !isListed(call)
  }
  return [
    ...(deduplication.enabled ? duplicateStubs(sent, except(deduplication.protectedTools)) : []),
    ...(purgeErrors.enabled ? errorStubs(sent, purgeErrors.turns, except(purgeErrors.protectedTools)) : []),
  ]
}

/** Results that a later one repeats: the same call with the same output, or a file's lines read or written again. */
function duplicateStubs(sent: readonly Entry[], canStub: CallTest): StubEdit[] {
  const later = new Map<string, Call[]>()
  const stubs: StubEdit[] = []
  for (const call of callsOf(sent).reverse()) {
    if (call.status !== "ok" || call.stub !== undefined || call.cleared) continue
    const isOnFile = (call.effect === "read" || call.effect === "write") && call.paths.length === 1
    const subject = isOnFile ? `file ${call.paths[0]}` : signatureOf(call)
    const others = later.get(subject) ?? []
    const twin = others.find((other) => (isOnFile ? covers(other, call) : other.output === call.output))
    if (!twin) later.set(subject, [...others, call])
    else if (canStub(call))
      stubs.push(stubEdit(call, "duplicate", `[superseded by m${twin.tag}; recall this id to read it]`))
  }
  return stubs.filter((stub) => stub.freed > 0).reverse()
}

const signatureOf = memoized((call: Call) => `${call.tool} ${JSON.stringify(call.input, sortedFields)}`)

/** Whether a later call on the same file shows all that an earlier read did. */
function covers(later: Call, earlier: Call): boolean {
  if (earlier.effect !== "read") return false
  if (later.effect === "write") return typeof Object(later.input).content === "string"
  const [now, then] = [linesShown(later), linesShown(earlier)]
  return (now.first <= then.first && then.last <= now.last) || signatureOf(later) === signatureOf(earlier)
}

const NUMBERED_LINE = /^ *\d+(?=[:|→\t])/gm
const END_CHARS = 3000

/** The first and the last line number in a read. Both are NaN if it has none. */
const linesShown = memoized(({ output }: Call) => {
  const tail = output.slice(output.lastIndexOf("\n", output.length - END_CHARS) + 1)
  return {
    first: Number(output.slice(0, END_CHARS).match(NUMBERED_LINE)?.[0]),
    last: Number(tail.match(NUMBERED_LINE)?.at(-1)),
  }
})

function sortedFields(_field: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value
  const given = Object.entries(value).filter(([, inner]) => inner !== null)
  return Object.fromEntries(given.sort(([a], [b]) => (a < b ? -1 : 1)))
}

const ERROR_HEAD = 160

/** Shortens errors that `turns` user messages have followed. The input stays: models copy placeholders. */
function errorStubs(sent: readonly Entry[], turns: number, canStub: CallTest): StubEdit[] {
  const starts = sent.flatMap((entry, index) => (startsTurn(entry) ? [index] : []))
  const end = turns === 0 ? sent.length : (starts.at(-turns) ?? 0)
  return callsOf(sent.slice(0, end))
    .filter((call) => call.status === "error" && canStub(call))
    .map((call) => {
      const stub = stubEdit(call, "error", "… [old error shortened; recall this id to read it]")
      return { ...stub, head: ERROR_HEAD, freed: stub.freed - textTokens(call.output.slice(0, ERROR_HEAD)) }
    })
    .filter((stub) => stub.freed > 0)
}
