import {
  type CropRules,
  excerpt,
  type FreePlan,
  formatTokens,
  parseAmount,
  planFree,
  type Session,
} from "../../core/index.ts"
import { BadArguments } from "../commands/arguments.ts"

const MOST_OBSTACLES = 5

/** `--free 25k` or `--free 30%`, a share of the context as it is now. `shortfall` says what is in the way, if anything. */
export function marksToFree(here: Session, typed: string, rules: CropRules, mayTakePrompts: boolean) {
  const amount = parseAmount(typed)
  const wanted = amount && ("tokens" in amount ? amount.tokens : Math.ceil((here.size.tokens * amount.percent) / 100))
  if (!amount || ("tokens" in amount && amount.tokens === 0))
    throw new BadArguments(
      `--free takes tokens or a share of the context, as in 25k or 30%, not "${excerpt(typed, 30)}".`,
    )
  const plan = planFree(here, wanted ?? 0, rules, mayTakePrompts)
  return { marks: plan.marks, shortfall: plan.freed < (wanted ?? 0) ? shortfallOf(plan, wanted ?? 0) : undefined }
}

function shortfallOf({ freed, obstacles }: FreePlan, wanted: number): string {
  const rows = obstacles.slice(0, MOST_OBSTACLES).map(({ reason, tokens, largest }) => {
    return `  ~${formatTokens(tokens)}: ${largest ? `${reason} (largest: ${largest})` : reason}`
  })
  const reach = freed > 0 ? `Only ~${formatTokens(freed)}` : "None"
  const lower = freed > 0 ? `Ask for --free ${freed}, or mark` : "Mark"
  return [
    `${reach} of the ${formatTokens(wanted)} can be freed safely.${rows.length > 0 ? " In the way:" : ""}`,
    ...rows,
    `${lower} more by hand in /tree.`,
  ].join("\n")
}
