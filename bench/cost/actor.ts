import { messageText } from "../../harness/provider/prompt.ts"
import type { Prompt } from "../../harness/provider/types.ts"
import { Quotes } from "./quotes.ts"
import { callId, type RecordedCall, type RecordedResult, type RecordedStep, type RecordedTurn } from "./script.ts"

export interface PlayedCall extends Omit<RecordedCall, "result"> {
  /** Without one, the call goes to the plugin's own tool. */
  readonly result?: RecordedResult
}

export interface PlayedStep extends Omit<RecordedStep, "calls" | "pause"> {
  readonly calls: readonly PlayedCall[]
  /** The script does not have it: what the request showed or lacked brought it about. */
  readonly added?: boolean
}

/** The user and the model of one replay. */
export interface Actor {
  /** The user's messages, one a turn. A turn ends with a step that has no calls. */
  readonly prompts: readonly string[]
  /** Milliseconds until the next request. To be asked once before each reply. */
  pause(): number
  reply(request: Prompt): PlayedStep
  /** Edits that quoted lines which an earlier call had shown, and those for which the model had to look again. */
  readonly edits: { quoting: number; reread: number }
}

/** A compaction or a trim can hide lines again right after they were read. */
const MOST_TRIES = 3
export const STEP_PAUSE_MS = 5000

export const stepWith = (calls: readonly PlayedCall[], text = ""): PlayedStep => ({
  text,
  reasoning: "",
  calls,
})

/** Repeats a script. Before an edit that quotes lines which the request lacks, it looks at them again. */
export function scriptedActor(script: readonly RecordedTurn[]): Actor {
  const steps = script.flatMap((turn) => turn.steps)
  const quotes = new Quotes()
  const edits = { quoting: 0, reread: 0 }
  const blind = new Set<RecordedCall>()
  let [next, tries, repeats] = [0, 0, 0]

  function reply(request: Prompt): PlayedStep {
    const step = steps[next]
    if (!step) throw new Error(`The host asked for more than the ${steps.length} steps that were recorded.`)
    const quoting = step.calls.filter((call) => quotes.quotesShownLines(call))
    const lacking = tries < MOST_TRIES ? quotes.lacking(quoting, request) : undefined
    if (lacking?.looks.length) {
      tries++
      for (const edit of lacking.edits) blind.add(edit)
      return { ...stepWith(lacking.looks.map((call) => ({ ...call, id: callId("r", ++repeats) }))), added: true }
    }
    edits.quoting += quoting.length
    edits.reread = blind.size
    quotes.add(step.calls)
    tries = 0
    next++
    return step
  }
  const pause = () => (tries === 0 && steps[next]?.pause) || STEP_PAUSE_MS
  return { prompts: script.map((turn) => turn.prompt), pause, reply, edits }
}

const NUDGE = "[Context reminder"
const IDS_KEPT = 15
const PRUNE_SUMMARY = "What these steps found and changed. ".repeat(55)

/** Answers each nudge by pruning all but the newest messages into a summary of 500 tokens. */
export function obeyingNudges(actor: Actor): Actor {
  let prunes = 0
  let justPruned = false
  function reply(request: Prompt): PlayedStep {
    const { messages } = request
    const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
    justPruned = !justPruned && news.some((message) => messageText(message).includes(NUDGE))
    if (!justPruned) return actor.reply(request)
    const ids = messages.flatMap((message) => messageText(message).match(/(?<=^\[)[mb]\d+(?=\])/gm) ?? [])
    const ranges = [{ start: ids[0], end: ids.at(-IDS_KEPT) ?? ids[0], summary: PRUNE_SUMMARY }]
    const input = { topic: "Finished work", ranges }
    return { ...stepWith([{ id: callId("p", ++prunes), name: "prune", input }]), added: true }
  }
  return { ...actor, reply, pause: () => (justPruned ? STEP_PAUSE_MS : actor.pause()) }
}
