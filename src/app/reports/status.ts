import {
  describeHidden,
  describeNextRequest,
  dotted,
  formatTokens,
  hiddenIn,
  nextRequestOf,
  nudgeState,
  plural,
  sessionName,
  standingOf,
} from "../../core/index.ts"
import { type App, loadSession } from "../app.ts"
import { GAVE_UP } from "../rules.ts"
import { faultRows, type Report } from "./report.ts"

const PRUNING: Record<Status["pruning"], string> = {
  off: "off (enabled is false)",
  manual: "the model prunes only after /prune",
  "under-budget": "under the budget, so the model is not nudged",
  acknowledge: "the model has just pruned",
  waiting: "over the budget; the next nudge waits for a few more messages",
  "rules-suffice": "over the budget; old steps are trimmed once that pays, so the model is not nudged",
  "would-not-pay": "over the budget; a prune would cost more than it saves, so the model is not nudged",
  due: "over the budget, and trimming is not enough, so the model is nudged",
  "nothing-to-prune":
    "no nudge, since the system prompt, the tools and protected content alone exceed the budget. Raise maxContextLimit",
  "gave-up": GAVE_UP,
}

export type Status = Awaited<ReturnType<typeof read>>

async function read(app: App, id: string) {
  const session = await loadSession(app, id)
  const { options, branch, size, budget, tree } = session
  const parent = branch && (await app.host.session(branch.parent))
  const mode = options.pruneMode === "manual" ? "manual" : nudgeState(session)
  return {
    id,
    name: session.name,
    branch: branch && {
      status: standingOf(tree, id),
      parentTitle: parent && sessionName(tree, parent.id, parent),
      model: branch.model?.id,
    },
    context: { ...size, lacksPrompt: size.estimated && session.isCutAfter(null) && session.fixed === 0 },
    budget: {
      tokens: budget.tokens,
      source: budget.source,
      window: budget.isWindowKnown ? budget.window : null,
      limit: options.maxContextLimit,
      compactsAt: session.model?.compactsAt,
    },
    nextRequest: nextRequestOf(session),
    hidden: hiddenIn(session),
    pruning: options.enabled ? mode : "off",
    records: session.decisions.filter(({ applied }) => applied.edit.cause === "record").length,
    faults: (await app.journals.faults(id)).filter((fault) => (fault.session ?? id) === id),
    problems: (await app.journals.about(id)).problems,
  } as const
}

export const report: Report<Status> = {
  read,
  toText: ({ id, name, branch, context, budget, nextRequest, hidden, pruning, records, faults, problems }) => ({
    title: `${branch ? "⎇ " : ""}${name}`,
    rows: [
      branch && `Branch: ${dotted(branch.status, `from "${branch.parentTitle ?? "a deleted session"}"`, branch.model)}`,
      `Context: ${context.estimated ? "~" : ""}${formatTokens(context.tokens)} of ${windowShare(context.tokens, budget)}${context.lacksPrompt ? ", without the system prompt and tools until the next reply" : ""}`,
      `Budget: ${formatTokens(budget.tokens)}, ${budgetSource(budget)}`,
      nextRequest.tokens > 0 && `Next request: ${describeNextRequest(nextRequest)}`,
      `Hidden: ${describeHidden(hidden)}`,
      `Pruning: ${PRUNING[pruning]}`,
      records > 0 && `Decisions: ${plural(records, "record")}`,
      ...faultRows(faults, id),
      ...problems.map((problem) => `⚠ ${problem}`),
    ],
  }),
}

const windowShare = (tokens: number, { window }: Status["budget"]): string =>
  window === null ? "an unknown window" : `${formatTokens(window)} (${Math.round((tokens / window) * 100)}%)`

function budgetSource({ limit, source, compactsAt, window }: Status["budget"]): string {
  if (window === null && (source !== "option" || "percent" in limit))
    return "a cautious guess, since the window is unknown. Set the model's limit.context in opencode.json"
  const asked = `maxContextLimit (${"tokens" in limit ? formatTokens(limit.tokens) : `${limit.percent}% of the window`})`
  if (source === "option") return `from ${asked}`
  return `lowered from ${asked} because ${compactsAt ? `OpenCode compacts at ${formatTokens(compactsAt)}` : "the window is smaller"}`
}
