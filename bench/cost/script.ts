import { toV2Export } from "../../harness/sessions/convert.ts"
import { isV2Export, type SessionExport, type V2Content, type V2Message } from "../../harness/sessions/formats.ts"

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
  /** Milliseconds since the step before. */
  readonly pause: number
}

/** Every step but the last has calls, since the host asks for another step only after a call. */
export interface RecordedTurn {
  readonly prompt: string
  readonly steps: readonly RecordedStep[]
}

export interface ScriptOptions {
  /** Keeps the reasoning, which for many models is only a summary of what was billed. */
  readonly reasoning?: boolean
  /** Keeps pauses that are long enough for a cache to expire. */
  readonly pauses?: boolean
}

const SHORTEST_PAUSE_MS = 1000
const LONGEST_PAUSE_MS = 4 * 60_000

/** Nine letters and digits, which every provider takes. */
export const callId = (letter: string, serial: number): string => letter + String(serial).padStart(8, "0")

/** Ends a turn that the user cut short. */
const STOPPED: RecordedStep = { text: "(stopped)", reasoning: "", calls: [], pause: SHORTEST_PAUSE_MS }

/** What the user and the model said in an export, as turns to play again. Compactions and images are left out. */
export function scriptOf(data: SessionExport, options: ScriptOptions = {}): RecordedTurn[] {
  const turns: { prompt: string; steps: RecordedStep[] }[] = []
  let prompts: string[] = []
  let calls = 0
  let before = Number.POSITIVE_INFINITY
  for (const message of (isV2Export(data) ? data : toV2Export(data)).messages) {
    if (message.type === "user" && message.text?.trim()) prompts.push(message.text)
    const step = message.type === "assistant" ? stepOf(message, () => callId("c", ++calls)) : undefined
    if (!step) continue
    if (prompts.length > 0 || !turns.at(-1)?.steps.at(-1)?.calls.length) {
      turns.push({ prompt: prompts.join("\n\n") || "Continue.", steps: [] })
      prompts = []
    }
    const gap = Math.max(SHORTEST_PAUSE_MS, message.time.created - before)
    const pause = options.pauses ? gap : Math.min(gap, LONGEST_PAUSE_MS)
    turns.at(-1)?.steps.push({ ...step, reasoning: options.reasoning ? step.reasoning : "", pause })
    before = message.time.created
  }
  for (const { steps } of turns) if (steps.at(-1)?.calls.length) steps.push(STOPPED)
  return turns
}

/** Nothing for a step that failed before it said anything. */
function stepOf({ content = [] }: V2Message, nextId: () => string): Omit<RecordedStep, "pause"> | undefined {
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

export const textOf = (parts: readonly (V2Content | { type: string })[]): string =>
  parts.flatMap((part) => ("text" in part ? [part.text] : [])).join("\n")
