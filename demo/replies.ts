import type { Host } from "../harness/host/host.ts"
import { messageText } from "../harness/provider/prompt.ts"
import type { Message, ProviderRequest, Reply, Responder } from "../harness/provider/types.ts"
import { EPITAPH_TASK } from "../src/app/flows/prompts.ts"
import { PROJECT_FILES, RUN_TESTS } from "./project.ts"
import { racers } from "./race.ts"

/** What a draft says about one line of work. */
interface Findings {
  goal: string
  outcome: string
  why: string
  open: string
}

/** The first whose `cue` is in the conversation is used, so later branches come first. */
const FINDINGS: (Findings & { cue: RegExp })[] = [
  {
    cue: /The last separator/,
    goal: "Read European amounts too.",
    outcome: "`parseAmount` takes the last separator for the decimal mark.",
    why: "It reads both styles with no setting, and every test passes.",
    open: "`1,250` with no cents is taken for a whole number.",
  },
  {
    cue: /I swapped the two|a locale for each/,
    goal: "Read European amounts too.",
    outcome: "Not taken.",
    why: "It reads only one style at a time.",
    open: "None.",
  },
  {
    cue: /Review the diff as if/,
    goal: "Review the two fixes to the importer.",
    outcome: "Both fixes stay as they are.",
    why: "They cover everything that this bank writes.",
    open: "Line breaks inside quotes and European amounts are still misread.",
  },
  {
    cue: /integer cents instead of floats/,
    goal: "Decide whether amounts should be integer cents.",
    outcome: "Keep floats for now.",
    why: "Drift is under a cent over a million rows, and a statement has about 500.",
    open: "Move to cents when currency conversion is added.",
  },
  {
    cue: /one-line regex/,
    goal: "Find out whether a regex can replace a CSV parser.",
    outcome: "Write a small parser, not a regex.",
    why: "The regex drops empty fields and breaks on doubled quotes.",
    open: "`scratch/regex.js` can be deleted.",
  },
  {
    cue: /The March import|Write the commit message/,
    goal: "Make the March statement reconcile.",
    outcome: "Respect quotes in `splitLine`, and strip thousands separators in `parseAmount`.",
    why: "Commas inside quoted fields lost six rows and shortened three amounts.",
    open: "Rows without a readable amount are still skipped silently.",
  },
]

const UNKNOWN_WORK: Findings = {
  goal: "Try the plugin on this session.",
  outcome: "This text stands in for what a real model would draft.",
  why: "The demo's model is scripted and has not read the conversation.",
  open: "Edit this draft to say what was decided.",
}

/**
 * Answers whatever the user types, with no real model, and prunes when asked to. With `inSample` it also reads the
 * sample project's files and runs its tests.
 */
export function demoResponder(host: Host, inSample: boolean): Responder {
  const race = racers(host)
  return (request) => {
    if (request.kind === "title") return "A session in the demo"
    const reply =
      draft(request) ??
      prune(request) ??
      (inSample ? race(request) : undefined) ??
      afterTool(request) ??
      (inSample ? useTool(host, request) : undefined)
    return { delayMs: 250, wordDelayMs: 15, ...(reply ?? describeRequest(request)) }
  }
}

const findingsIn = (text: string): Findings => FINDINGS.find(({ cue }) => cue.test(text)) ?? UNKNOWN_WORK

function draft({ kind, system, tools, text, lastUserText }: ProviderRequest): Reply | undefined {
  const { goal, outcome, why, open } = findingsIn(text)
  if (kind === "compaction") return sections({ Objective: goal, Decisions: outcome, "Next Move": open })
  // A draft has no tools. An ordinary turn may hold the same words, in a record that was merged earlier.
  if (tools.length > 0) return undefined
  const instructions = `${system}\n${lastUserText}`
  if (instructions.includes(EPITAPH_TASK)) return { text: why }
  const asked = /decision record|branch summary/i.exec(instructions)?.[0].toLowerCase()
  if (asked === "decision record") return sections({ Outcome: outcome, Why: why, "Open questions": open })
  if (asked === "branch summary") return sections({ Goal: goal, Progress: `${outcome} ${why}`, "Next steps": open })
  return undefined
}

/** Puts everything before the user's last message into one block. */
function prune({ messages, text }: ProviderRequest): Reply | undefined {
  const sinceReply = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
  const news = sinceReply.map(messageText).join("\n")
  if (/Pruned into|Nothing was pruned/.test(news))
    return { text: "That was my pruning pass. `/tree` shows any block as ■." }
  if (!/Make one pruning pass|\[Context reminder/.test(news)) return undefined
  const idsOf = (message: Message) => messageText(message).match(/(?<=\[)[mb]\d+(?=\])/g) ?? []
  const current = messages.findLastIndex((message) => message.role === "user" && idsOf(message).length > 0)
  const ids = messages.slice(0, current).flatMap((message) => (message.role === "system" ? [] : idsOf(message)))
  if (ids.length === 0) return { text: "Nothing is finished yet, so I have nothing to prune." }
  const { goal, outcome, why } = findingsIn(text)
  const range = { start: ids[0], end: ids.at(-1), summary: `${goal} ${outcome} ${why}` }
  return { calls: [{ name: "prune", input: { topic: "the work so far", ranges: [range] } }] }
}

function sections(content: Record<string, string>): Reply {
  return {
    text: Object.entries(content)
      .map(([heading, body]) => `## ${heading}\n${body}`)
      .join("\n\n"),
  }
}

function useTool({ tools }: Host, { lastUserText: asked }: ProviderRequest): Reply | undefined {
  const file = Object.keys(PROJECT_FILES).find((path) => asked.includes(path.slice(path.lastIndexOf("/") + 1)))
  if (file) return { text: `I'll read \`${file}\`.`, calls: [tools.read(file)] }
  if (/\btests?\b/i.test(asked)) return { text: "Running the tests.", calls: [tools.shell(RUN_TESTS)] }
  return undefined
}

function afterTool({ messages }: ProviderRequest): Reply | undefined {
  const last = messages.findLast((message) => message.role !== "system")
  if (last?.role !== "tool") return undefined
  const output = messageText(last)
  const [, passed, failed] = /pass (\d+)\s+\S+ fail (\d+)/.exec(output) ?? []
  if (passed) return { text: `${passed} tests pass and ${failed} fail.` }
  return { text: `Done. That put ${output.split("\n").length} lines into my context.` }
}

/** The most useful thing that a scripted model can say is what it was sent, since that is what the plugin changes. */
function describeRequest({ messages, results, text, tokens }: ProviderRequest): Reply {
  const records = [...text.matchAll(/◆ Decision: (.+)/g)].map(([, name]) => `I have the record of ${name}. `)
  const cropped = results.filter((result) => result.text.includes("[cropped")).length
  return {
    text:
      "I'm the demo's scripted model, so I can only tell you what I was sent: " +
      `about ${tokens.toLocaleString("en-US")} tokens in ${messages.length} messages, ` +
      `with ${cropped} of ${results.length} tool results cropped. ${records.join("")}` +
      "Branch or crop in `/tree`, then ask me again.",
  }
}
