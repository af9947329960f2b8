// Why one batch of the rules was made, and what has come of it.
import { formatMoney, formatTokens, plural } from "../format.ts"
import { isByRule, totalFreed } from "../journal/edit.ts"
import type { JournalLine } from "../journal/line.ts"
import { wasActiveAt } from "../journal/session-journal.ts"
import { memoized } from "../memo.ts"
import type { Session } from "../session.ts"
import { entriesAfter } from "../transcript/entry.ts"
import { orderOf } from "../transcript/key.ts"
import { hasUsage, promptTokens, resultTokens } from "../transcript/tokens.ts"
import { refetchesIn } from "./refetches.ts"
import { isNearCompaction } from "./size.ts"
import { promptCost } from "./tariff.ts"

export interface TrimAccount {
  /** The request that it was made for, as that would have been without it. */
  readonly before: number
  readonly reason: "prune" | "overflow" | "compaction" | "budget" | "pays"
  readonly rewritten: number
  /** Since then, up to the next compaction. */
  readonly requests: number
  readonly notSent: number
  /** Requests before the next batch in which the model only fetched something hidden again. */
  readonly refetches: number
  /** In tokens at the plain input price, against not making this batch. */
  readonly net: number
}

const refetchesOf = memoized((session: Session) => refetchesIn(session))

export const trimAccountOf = memoized((line: JournalLine, session: Session): TrimAccount => {
  const { journal, transcript, tariff, budget } = session
  const edits = journal.editsOf(line.id).filter(({ edit }) => isByRule(edit))
  const later = entriesAfter(transcript, line.data.tip)
  const end = later.findIndex((entry) => entry.kind === "compaction" && entry.done)
  const steps = later.slice(0, end < 0 ? undefined : end).filter(hasUsage)
  const next = journal.lines.slice(journal.lines.indexOf(line) + 1).find(({ type }) => type === "trim.applied")
  const until = next ? orderOf(next.data.tip) : Number.POSITIVE_INFINITY
  // Thousands of edits come and go together, so they are judged together.
  const groups = [...Map.groupBy(edits, ({ switches }) => switches.join()).values()].map((group) => ({
    one: group[0],
    freed: totalFreed(group.map(({ edit }) => edit)),
  }))

  const rewritten = "rewritten" in line.data ? line.data.rewritten : 0
  const { read, write } = tariff.ratesAt(rewritten)
  const account = { notSent: 0, refetches: 0, net: steps.length > 0 ? (read - write) * rewritten : 0 }
  for (const { key, usage, calls } of steps) {
    const [order, size] = [orderOf(key), promptTokens(usage)]
    const freed = groups.reduce((sum, { one, freed }) => sum + (one && wasActiveAt(one, order) ? freed : 0), 0)
    account.notSent += freed
    account.net += promptCost(tariff, size + freed) - promptCost(tariff, size)
    if (order > until || calls.length === 0 || !calls.every((call) => refetchesOf(session).has(call.key))) continue
    account.refetches++
    const fetched = calls.reduce((sum, call) => sum + resultTokens(call), 0)
    account.net -= promptCost(tariff, size + fetched, usage.cacheRead)
  }

  const before = (steps[0] ? promptTokens(steps[0].usage) : session.size.tokens) + totalFreed(line.data.edits)
  const reasons = [
    line.type === "prune.applied" && "prune",
    before > budget.window && "overflow",
    session.model?.compactsAt !== undefined && isNearCompaction(before, budget) && "compaction",
    before >= budget.tokens && "budget",
  ] as const
  return {
    ...account,
    before,
    reason: reasons.find((reason) => reason !== false) ?? "pays",
    rewritten,
    requests: steps.length,
  }
})

export function whyTrimmed({ reason, before }: TrimAccount, { budget }: Session): string {
  const size = `The request had reached ~${formatTokens(before)}`
  return {
    prune: "The model's prune broke the cache anyway, so these went with it.",
    overflow: `${size}, more than the window of ${formatTokens(budget.window)}.`,
    compaction: `${size}, and OpenCode compacts at ${formatTokens(budget.ceiling)}.`,
    budget: `${size}, over the budget of ${formatTokens(budget.tokens)}, and a trim was forecast to pay.`,
    pays: `${size}, and a trim was forecast to pay.`,
  }[reason]
}

export function trimSaving({ requests, notSent, rewritten, refetches, net }: TrimAccount, { model }: Session): string {
  if (requests === 0) return "No request has been made with it yet."
  const price = model?.prices?.input
  const amount = price ? formatMoney((Math.abs(net) * price) / 1e6) : `${formatTokens(Math.abs(net))} input tokens`
  const costs = `~${formatTokens(rewritten)} cached again${refetches > 0 ? ` and ${plural(refetches, "request")} to fetch again` : ""}`
  return `~${formatTokens(notSent)} tokens not sent over ${plural(requests, "request")}. After ${costs}, ~${amount} ${net < 0 ? "still to earn back" : "saved"}.`
}
