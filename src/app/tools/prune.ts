import {
  BadPrune,
  type Edit,
  type Entry,
  entriesAfter,
  formatTokens,
  isStep,
  LIMITS,
  listSome,
  planBlocks,
  plural,
  priceOf,
  protectionFor,
  restoredKeys,
  type Session,
  sentences,
  startsTurn,
  stubbable,
  taskQueue,
  textTokens,
  tidyingStubs,
  tipOf,
  totalFreed,
  workingState,
} from "../../core/index.ts"
import type { ServerDeps } from "../app.ts"
import { messageOf, Refusal } from "../errors.ts"
import type { Tool, ToolCall } from "../ports.ts"
import { parsePruneInput } from "./prune-input.ts"

const DESCRIPTION =
  "Replace finished parts of this conversation with your summaries. " +
  "start and end are ids (m12, b2), both included. Ranges must not overlap. " +
  "A summary is all you keep: give paths, names, exact errors, decisions and the user's constraints. " +
  "A block in a range is dropped unless the summary cites it as (b2). " +
  "Leave out what you still need word for word."

const text = { type: "string" }
const range = {
  type: "object",
  properties: { start: text, end: text, summary: text },
  required: ["start", "end", "summary"],
}

/** The tool's reply and the acknowledgement, which the next request also carries. */
const REPLY_TOKENS = 90

export function pruneTool(deps: ServerDeps): Tool {
  // Parallel calls take turns, so that each sees the blocks of the one before.
  const inTurn = taskQueue()
  return {
    name: "prune",
    description: DESCRIPTION,
    schema: {
      type: "object",
      properties: { topic: text, ranges: { type: "array", items: range } },
      required: ["topic", "ranges"],
    },
    async run(input, call) {
      try {
        const asked = parsePruneInput(input)
        if (!(await deps.assists(call.session)))
          throw new BadPrune("Pruning is off in this session. Carry on without it.")
        // Read once: the edits can change while the user is asked, but not the messages before this call.
        const stored = deps.host.transcript(call.session)
        await plan(deps, asked, call, stored)
        await call.permit("prune", asked.topic)
        return { text: await inTurn(call.session, () => apply(deps, asked, call, stored)) }
      } catch (error) {
        if (error instanceof Refusal) deps.journals.tellOnce(call.session, error.message)
        throw error instanceof BadPrune || error instanceof Refusal
          ? new Error(`Nothing was pruned. ${messageOf(error)}`)
          : error
      }
    },
  }
}

type Asked = ReturnType<typeof parsePruneInput>
type Stored = Promise<readonly Entry[]>

async function plan(deps: ServerDeps, { topic, ranges }: Asked, { session, messageID }: ToolCall, stored: Stored) {
  const here = await deps.history.session(session, await stored)
  const found = here.window.findLastIndex((entry) => entry.id === messageID)
  const callerAt = found < 0 ? here.window.length : found
  const tip = tipOf(here.window.slice(0, callerAt + 1))

  const wasAsked = isPassOpen(here, tip)
  if (deps.options.pruneMode === "manual" && !wasAsked) {
    throw new BadPrune("Pruning is manual here: call prune only when the user asks for it with /prune.")
  }
  // The user who asks for a pass may have undone an earlier one to get a better summary.
  const restored = wasAsked ? new Set<string>() : restoredKeys(here)
  const working = workingState(here, here.budget.tokens)
  const canRecall = deps.offered.get(session)?.recall ?? true
  const isProtected = protectionFor(here.isProtected, canRecall)
  const blocks = planBlocks(here, topic, ranges, {
    isProtected,
    kept: new Set([...restored, ...working]),
    callerAt,
    longestSummary: LIMITS.summary,
  })
  return { here, blocks, tip, callerAt, canRecall, canStub: stubbable(here, isProtected, working) }
}

/** `/prune` allows one pass, in the turn that it starts. Parallel calls of one step are one pass. */
function isPassOpen({ journal, transcript }: Session, tip: string | null): boolean {
  const last = journal.lines.findLast(
    ({ type, data }) => type === "prune.requested" || (type === "prune.applied" && data.tip !== tip),
  )
  return last?.type === "prune.requested" && entriesAfter(transcript, last.data.tip).filter(startsTurn).length <= 1
}

async function apply(deps: ServerDeps, asked: Asked, call: ToolCall, stored: Stored): Promise<string> {
  const planned = await plan(deps, asked, call, stored)
  const { here, blocks, tip, canRecall } = planned
  const tidied = tidy(planned)
  const edits = [...blocks.flatMap((block) => [block.edit, ...block.stubs]), ...tidied]
  const { rewritten } = priceOf(here, edits)
  const data = { sessionID: call.session, tip, edits, rewritten, topic: asked.topic }
  await deps.history.hide({ type: "prune.applied", data }, here)
  deps.log({ event: "prune.applied", session: call.session, edits: edits.length, freed: totalFreed(edits) })

  const smaller = totalFreed(edits) - textTokens(JSON.stringify(asked)) - REPLY_TOKENS
  const kept = blocks.reduce((sum, block) => sum + block.edit.keep.length, 0)
  const dropped = blocks.flatMap((block) => block.dropped).map((number) => `b${number}`)
  return sentences(
    `Pruned into ${listSome(
      blocks.map((block) => `b${block.edit.block}`),
      20,
    )}.`,
    smaller > 0
      ? `The next request is ~${formatTokens(smaller)} tokens smaller.`
      : "That saves no more than this call cost; prune larger ranges.",
    kept > 0 && `${plural(kept, "protected message")} stayed in place.`,
    tidied.length > 0 &&
      `Also stubbed: ${plural(tidied.length, "duplicate or old error", "duplicates or old errors")}.`,
    dropped.length > 0 && `Dropped, since no summary cites them: ${listSome(dropped, 20)}.`,
    dropped.length > 0 && canRecall && "recall can return them.",
  )
}

/** Deduplication and error purging ride on a prune, when the cache is being broken anyway. */
function tidy({ here, blocks, callerAt, canStub }: Awaited<ReturnType<typeof plan>>): Edit[] {
  const outside = here.sent.filter((entry) => {
    const index = here.windowIndex.indexOf(entry.key) ?? -1
    return !isStep(entry) || (index < callerAt && !blocks.some(({ span }) => span.first <= index && index <= span.last))
  })
  return tidyingStubs(outside, here.options.strategies, canStub)
}
