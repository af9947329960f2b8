import {
  type Budget,
  decisionsOf,
  type Edit,
  formatTokens,
  type NudgeState,
  nudgeState,
  plural,
  type Session,
} from "../../core/index.ts"
import { type App, loadSession } from "../app.ts"
import { noArguments, parseFlags } from "../commands/arguments.ts"
import { GAVE_UP } from "../rules.ts"
import { faultRows } from "./faults.ts"

const NUDGES: Record<NudgeState, string> = {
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

export async function showStatus(app: App, session: string, args: string): Promise<void> {
  noArguments(parseFlags(args, {}).positionals)
  const here = await loadSession(app, session)
  const { options, branch, journal, budget } = here
  const { tokens, estimated } = here.size
  const lacksPrompt = estimated && here.isCutAfter(null) && here.fixed === 0
  const parent = branch && (await app.host.session(branch.parent))
  const records = decisionsOf(journal.edits).filter(({ applied }) => applied.edit.cause === "record").length
  const pruning = !options.enabled
    ? "off (enabled is false)"
    : options.pruneMode === "manual"
      ? "the model prunes only after /prune"
      : NUDGES[nudgeState(here)]
  const { problems } = await app.journals.about(session)
  const faults = (await app.journals.faults(session)).filter((fault) => (fault.session ?? session) === session)
  const rows = [
    branch &&
      `Branch: ${[branch.status, `from "${parent?.title ?? "a deleted session"}"`, branch.model?.id].filter(Boolean).join(" · ")}`,
    `Context: ${estimated ? "~" : ""}${formatTokens(tokens)} of ${formatTokens(budget.window)} (${Math.round((tokens / budget.window) * 100)}%)${lacksPrompt ? ", without the system prompt and tools until the next reply" : ""}`,
    `Budget: ${formatTokens(budget.tokens)}, ${budgetSource(here, budget)}`,
    `Hidden: ${hiddenSummary(here)}`,
    `Pruning: ${pruning}`,
    records > 0 && `Decisions: ${plural(records, "record")}`,
    ...faultRows(faults, session),
    ...problems.map((problem) => `⚠ ${problem}`),
  ]
  await app.ui.show(`${branch ? "⎇ " : ""}${here.name}`, rows.filter(Boolean).join("\n"))
}

function budgetSource({ options, model }: Session, budget: Budget): string {
  const limit = options.maxContextLimit
  const asked = `maxContextLimit (${"tokens" in limit ? formatTokens(limit.tokens) : `${limit.percent}% of the window`})`
  if (budget.source === "option") return `from ${asked}`
  const ceiling = model?.compactsAt ? `OpenCode compacts at ${formatTokens(budget.ceiling)}` : "the window is smaller"
  return `lowered from ${asked} because ${ceiling}`
}

export function hiddenSummary({ edits, windowIndex, hidden }: Session): string {
  const live = edits.filter((applied) => applied.active && windowIndex.reaches(applied)).map(({ edit }) => edit)
  const count = (noun: string, nouns: string, test: (edit: Edit) => boolean) => {
    const found = live.filter(test).length
    return found > 0 && plural(found, noun, nouns)
  }
  const counts = [
    count("cropped result", "cropped results", (edit) => edit.kind === "stub" && edit.cause === "crop"),
    count("dropped turn", "dropped turns", (edit) => edit.kind === "range" && edit.cause === "crop"),
    count("summarized range", "summarized ranges", (edit) => edit.kind === "range" && edit.cause === "summary"),
    count("pruned block", "pruned blocks", (edit) => edit.kind === "range" && edit.cause === "prune"),
    count("trimmed block", "trimmed blocks", (edit) => edit.kind === "range" && edit.cause === "trim"),
    count("trimmed result", "trimmed results", (edit) => edit.kind === "stub" && edit.cause !== "crop"),
  ].filter(Boolean)
  return counts.length === 0 ? "nothing" : `~${formatTokens(hidden)} tokens in ${counts.join(", ")}`
}
