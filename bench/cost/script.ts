import { toV2Export } from "../../test/rig/sessions/convert.ts"
import { isV2Export, type SessionExport, type V2Content, type V2Message } from "../../test/rig/sessions/formats.ts"

export interface RecordedResult {
  readonly text: string
  readonly failed: boolean
}

export interface RecordedCall {
  readonly id: string
  readonly name: string
  readonly input: Record<string, unknown>
  readonly result: RecordedResult
}

export interface RecordedStep {
  readonly text: string
  readonly reasoning: string
  readonly calls: readonly RecordedCall[]
}

/** Every step but the last has calls, since the host asks for another step only after a call. */
export interface RecordedTurn {
  readonly prompt: string
  readonly steps: readonly RecordedStep[]
}

/** Ends a turn that the user cut short. */
const STOPPED: RecordedStep = { text: "(stopped)", reasoning: "", calls: [] }

/** What the user and the model said in an export, as turns to play again. Compactions and images are left out. */
export function scriptOf(data: SessionExport): RecordedTurn[] {
  const turns: { prompt: string; steps: RecordedStep[] }[] = []
  let prompts: string[] = []
  let calls = 0
  for (const message of (isV2Export(data) ? data : toV2Export(data)).messages) {
    if (message.type === "user" && message.text?.trim()) prompts.push(message.text)
    const step = message.type === "assistant" ? stepOf(message, () => `call_${++calls}`) : undefined
    if (!step) continue
    if (prompts.length > 0 || !turns.at(-1)?.steps.at(-1)?.calls.length) {
      turns.push({ prompt: prompts.join("\n\n") || "Continue.", steps: [] })
      prompts = []
    }
    turns.at(-1)?.steps.push(step)
  }
  for (const { steps } of turns) if (steps.at(-1)?.calls.length) steps.push(STOPPED)
  return turns
}

/** Nothing for a step that failed before it said anything. */
function stepOf({ content = [] }: V2Message, nextId: () => string): RecordedStep | undefined {
  const said = (type: "text" | "reasoning") => textOf(content.filter((part) => part.type === type)).trim()
  const calls = content
    .filter((part) => part.type === "tool")
    .map(({ name, state }) => ({
      id: nextId(),
      name,
      input: state.input,
      result: { text: state.error?.message ?? textOf(state.content ?? []), failed: state.status === "error" },
    }))
  return said("text") || calls.length > 0 ? { text: said("text"), reasoning: said("reasoning"), calls } : undefined
}

const textOf = (parts: readonly (V2Content | { type: string })[]): string =>
  parts.flatMap((part) => ("text" in part ? [part.text] : [])).join("\n")
