import { Context } from "../../core/context.ts"
import { type Edit, totalFreed } from "../../core/edit.ts"
import { type Entry, isStep, startsTurn, tipOf } from "../../core/entry.ts"
import { formatTokens, listSome, plural } from "../../core/format.ts"
import type { Ledger } from "../../core/ledger.ts"
import { findModel } from "../../core/model.ts"
import { entriesAfter, priceOf } from "../../core/price.ts"
import { BadPrune, planBlocks } from "../../core/pruning/blocks.ts"
import { listedTools, protectionFor, restoredKeys, stubbable } from "../../core/pruning/guards.ts"
import { duplicateStubs, errorStubs } from "../../core/pruning/strategies.ts"
import { workingState } from "../../core/pruning/working-state.ts"
import { textTokens } from "../../core/tokens.ts"
import { budgetFor } from "../../core/usage.ts"
import { messageOf, Refusal } from "../errors.ts"
import { LIMITS } from "../limits.ts"
import type { Tool, ToolCall } from "../ports.ts"
import type { Engine } from "./engine.ts"
import { parsePruneInput } from "./prune-input.ts"

const DESCRIPTION =
  "Replace finished parts of this conversation with your own summaries, to free context. " +
  "start and end are ids such as m12 or b2; both are included, and ranges must not overlap. " +
  "A summary is all you will keep: give paths, names, exact errors, decisions and the user's constraints. " +
  "If a range covers a block, write (b2) in the summary to carry that block over; otherwise it is dropped. " +
  "Leave out anything you still need word for word."

const text = { type: "string" }
const range = {
  type: "object",
  properties: { start: text, end: text, summary: text },
  required: ["start", "end", "summary"],
}

/** The tool's reply and the acknowledgement, which the next request also carries. */
const REPLY_TOKENS = 90

export function pruneTool(engine: Engine): Tool {
  // Parallel calls take turns, so that each sees the blocks of the one before.
  let queue: Promise<unknown> = Promise.resolve()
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
        if (!(await engine.assists(call.session)))
          throw new BadPrune("Pruning is off in this session. Carry on without it.")
        // Read once: the edits can change while the user is asked, but not the messages before this call.
        const stored = engine.host.transcript(call.session)
        await plan(engine, asked, call, stored)
        await call.permit("prune", asked.topic)
        const done = queue.then(() => apply(engine, asked, call, stored))
        queue = done.catch(() => undefined)
        return { text: await done }
      } catch (error) {
        if (error instanceof Refusal) engine.keeper.tellOnce(call.session, error.message)
        throw error instanceof BadPrune || error instanceof Refusal
          ? new Error(`Nothing was pruned. ${messageOf(error)}`)
          : error
      }
    },
  }
}

type Asked = ReturnType<typeof parsePruneInput>
type Stored = Promise<readonly Entry[]>

async function plan(engine: Engine, { topic, ranges }: Asked, { session, messageID }: ToolCall, stored: Stored) {
  const { entries, ledger } = await engine.history.tagged(session, await stored)
  const context = Context.of(entries, ledger.edits)
  const found = context.window.findLastIndex((entry) => entry.id === messageID)
  const callerAt = found < 0 ? context.window.length : found
  const tip = tipOf(context.window.slice(0, callerAt + 1))

  const wasAsked = isPassOpen(ledger, entries, tip)
  if (engine.options.pruneMode === "manual" && !wasAsked) {
    throw new BadPrune("Pruning is manual here: call prune only when the user asks for it with /prune.")
  }
  // The user who asks for a pass may have undone an earlier one to get a better summary.
  const restored = wasAsked ? new Set<string>() : restoredKeys(context)
  const model = findModel(await engine.host.models(), context.model)
  const working = workingState(context, budgetFor(engine.options.maxContextLimit, model).tokens)
  const canRecall = engine.offered.get(session)?.recall ?? true
  const isProtected = protectionFor(engine.isProtected, canRecall)
  const blocks = planBlocks(context, topic, ranges, {
    isProtected,
    kept: new Set([...restored, ...working]),
    callerAt,
    longestSummary: LIMITS.summary,
  })
  return { context, blocks, tip, callerAt, model, canRecall, canStub: stubbable(context, isProtected, working) }
}

/** `/prune` allows one pass, in the turn that it starts. Parallel calls of one step are one pass. */
function isPassOpen(ledger: Ledger, entries: readonly Entry[], tip: string | null): boolean {
  const last = ledger.lines.findLast(
    ({ type, data }) => type === "prune.requested" || (type === "prune.applied" && data.tip !== tip),
  )
  return last?.type === "prune.requested" && entriesAfter(entries, last.data.tip).filter(startsTurn).length <= 1
}

async function apply(engine: Engine, asked: Asked, call: ToolCall, stored: Stored): Promise<string> {
  const planned = await plan(engine, asked, call, stored)
  const { context, blocks, tip, model, canRecall } = planned
  const tidied = tidy(engine, planned)
  const edits = [...blocks.flatMap((block) => [block.edit, ...block.stubs]), ...tidied]
  const { rewritten } = priceOf(context.sent, edits, model)
  const data = { sessionID: call.session, tip, edits, rewritten, topic: asked.topic }
  await engine.history.hide({ type: "prune.applied", data }, context)
  engine.log({ event: "prune.applied", session: call.session, edits: edits.length, freed: totalFreed(edits) })

  const smaller = totalFreed(edits) - textTokens(JSON.stringify(asked)) - REPLY_TOKENS
  const kept = blocks.reduce((sum, block) => sum + block.edit.keep.length, 0)
  const dropped = blocks.flatMap((block) => block.dropped).map((number) => `b${number}`)
  return [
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
  ]
    .filter(Boolean)
    .join(" ")
}

/** Deduplication and error purging ride on a prune, when the cache is being broken anyway. */
function tidy({ options }: Engine, { context, blocks, callerAt, canStub }: Awaited<ReturnType<typeof plan>>): Edit[] {
  const outside = context.sent.filter((entry) => {
    const index = context.places.indexOf(entry.key) ?? -1
    return !isStep(entry) || (index < callerAt && !blocks.some(({ span }) => span.first <= index && index <= span.last))
  })
  const except = (tools: readonly string[]): typeof canStub => {
    const isListed = listedTools(tools)
    return (call) => canStub(call) && !isListed(call)
  }
  const { deduplication, purgeErrors } = options.strategies
  return [
    ...(deduplication.enabled ? duplicateStubs(outside, except(deduplication.protectedTools)) : []),
    ...(purgeErrors.enabled ? errorStubs(outside, purgeErrors.turns, except(purgeErrors.protectedTools)) : []),
  ]
}
