import { dotted, formatDuration, formatMoney, formatTokens, plural } from "../format.ts"
import type { Standing } from "../journal/names.ts"

/** One tree in the project's list. It is made without any transcript, so a figure that nobody has seen is `null`. */
export interface TreeOverview extends Figures {
  /** The root session's. */
  readonly id: string
  /** The trunk's, or that of the first session that is left. */
  readonly name: string
  readonly openBranches: number
  readonly running: number
  /** The folders of its branches' worktrees, without those that are gone. */
  readonly worktrees: readonly string[]

  /** The trunk first. */
  readonly sessions: readonly SessionOverview[]
  readonly labels: readonly TextIn[]
  readonly records: readonly TextIn[]
}

export interface SessionOverview extends Figures {
  readonly id: string
  readonly name: string
  readonly status: Standing
  readonly parent: string | null
  readonly isArchived: boolean
  readonly isRunning: boolean
}

interface Figures {
  readonly lastActivity: number
  /** Of the context, which for a tree is its trunk's. */
  readonly tokens: number | null
  /** In dollars. */
  readonly spend: number | null
  /** For a tree: whether `spend` leaves out a session whose own is not known. */
  readonly isSpendPartial?: boolean
}

interface TextIn {
  readonly session: string
  readonly text: string
}

export const isOpenBranch = ({ status, isArchived }: SessionOverview): boolean => status === "open" && !isArchived

export const treeFacts = ({ openBranches, running, worktrees }: Omit<TreeOverview, "labels" | "records">): string =>
  dotted(
    running > 0 && `${running} running`,
    openBranches > 0 && plural(openBranches, "open branch", "open branches"),
    worktrees.length > 0 && plural(worktrees.length, "worktree"),
  )

export const sessionFacts = ({ status, isRunning, isArchived }: SessionOverview): string =>
  dotted(status, isRunning && "running", isArchived && "archived")

export function figuresOf(of: Figures, now: number) {
  const age = now - of.lastActivity
  return {
    activity: age < 60_000 ? "now" : `${formatDuration(age).replace(/\.\d/, "")} ago`,
    size: of.tokens === null ? "?" : formatTokens(of.tokens),
    spend: of.spend === null ? "?" : formatMoney(of.spend) + (of.isSpendPartial ? "+?" : ""),
  }
}
