import type { StubEdit } from "../journal/edit.ts"
import { callsOf } from "../transcript/call.ts"
import { type Call, type Entry, startsTurn } from "../transcript/entry.ts"
import { textTokens } from "../transcript/tokens.ts"
import { stubEdit } from "./cuts.ts"
import type { CallTest } from "./protection.ts"

/** Results that a later one repeats: the same call with the same output, or the same part of a file read again. */
export function duplicateStubs(sent: readonly Entry[], canStub: CallTest): StubEdit[] {
  const later = new Map<string, Call[]>()
  const stubs: StubEdit[] = []
  for (const call of callsOf(sent).reverse()) {
    if (call.status !== "ok" || call.stub !== undefined || call.cleared) continue
    const signature = `${call.tool} ${JSON.stringify(call.input, sortedFields)}`
    const twins = later.get(signature) ?? []
    const twin = twins.find((other) => call.effect === "read" || other.output === call.output)
    if (!twin) later.set(signature, [...twins, call])
    else if (canStub(call))
      stubs.push(stubEdit(call, "duplicate", `[superseded by m${twin.tag}; recall this id to read it]`))
  }
  return stubs.filter((stub) => stub.freed > 0).reverse()
}

function sortedFields(_field: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value
  const given = Object.entries(value).filter(([, inner]) => inner !== null)
  return Object.fromEntries(given.sort(([a], [b]) => (a < b ? -1 : 1)))
}

const ERROR_HEAD = 160

/** Shortens errors that `turns` user messages have followed. The input stays: models copy placeholders. */
export function errorStubs(sent: readonly Entry[], turns: number, canStub: CallTest): StubEdit[] {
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
