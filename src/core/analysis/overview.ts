import { dotted, formatDuration, formatMoney, formatTokens, plural } from "../format.ts"
import type { Standing } from "../journal/names.ts"

/** One tree in the project's list. It is made without any transcript, so a figure that nobody has seen is `null`. */
export interface TreeOverview {
  /** The root session's. */
  readonly id: string
  /** The trunk's, or that of the first session that is left. */
  readonly name: string
  readonly openBranches: number
  readonly running: number
  /** The folders of its branches' worktrees, without those that are gone. */
  readonly worktrees: readonly string[]
  readonly lastActivity: number
  /** The trunk's context. */
  readonly tokens: number | null
  /** Dollars, over the sessions whose spend is known. */
  readonly spend: number | null
  /** Whether `spend` leaves a session out. */
  readonly isSpendPartial: boolean
  /** The trunk first. */
  readonly sessions: readonly SessionOverview[]
  readonly labels: readonly TextIn[]
  readonly records: readonly TextIn[]
}

export interface SessionOverview {
  readonly id: string
  readonly name: string
  readonly status: Standing
  readonly parent: string | null
  readonly isArchived: boolean
  readonly isRunning: boolean
  readonly lastActivity: number
  readonly tokens: number | null
  readonly spend: number | null
}

interface TextIn {
  readonly session: string
  readonly text: string
}

export const isOpenBranch = ({ status, isArchived }: SessionOverview): boolean => status === "open" && !isArchived

export const treeFacts = ({
  openBranches,
  running,
  worktrees,
}: Pick<TreeOverview, "openBranches" | "running" | "worktrees">): string =>
  dotted(
    running > 0 && `${running} running`,
    openBranches > 0 && plural(openBranches, "open branch", "open branches"),
    worktrees.length > 0 && plural(worktrees.length, "worktree"),
  )

export const sessionFacts = ({ status, isRunning, isArchived }: SessionOverview): string =>
  dotted(status, isRunning && "running", isArchived && "archived")

type Figures = Pick<SessionOverview, "lastActivity" | "tokens" | "spend"> & { readonly isSpendPartial?: boolean }

export function figuresOf(of: Figures, now: number) {
  const age = now - of.lastActivity
  return {
    activity: age < 60_000 ? "now" : `${formatDuration(age).replace(/\.\d/, "")} ago`,
    size: of.tokens === null ? "?" : formatTokens(of.tokens),
    spend: of.spend === null ? "?" : formatMoney(of.spend) + (of.isSpendPartial ? "+?" : ""),
  }
}
