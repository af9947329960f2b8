import { formatTokens } from "../../src/core/format.ts"
import { change, sum, table, whole } from "../table.ts"
import type { Account } from "./account.ts"
import { type Replayed, SETUPS, type Setup } from "./run.ts"

/** Messages that make a session long enough for trimming to matter. */
const LONG = 60

/** The long sessions and the short ones, each with its total. */
export function costReport(all: readonly Replayed[]): string {
  const groups = {
    [`Sessions of ${LONG} messages or more`]: all.filter(({ messages }) => messages >= LONG),
    "Shorter sessions": all.filter(({ messages }) => messages < LONG),
  }
  return Object.entries(groups)
    .filter(([, sessions]) => sessions.length > 0)
    .map(([title, sessions]) => `${title}:\n\n${bySession(sessions)}\n\n${bySetup(sessions)}`)
    .join("\n\n")
}

function bySession(sessions: readonly Replayed[]): string {
  const row = ({ name, accounts: { off, defaults, always } }: Replayed) => [
    name,
    whole(off.sizes.length),
    formatTokens(Math.max(...off.sizes)),
    whole(off.bill),
    ...[defaults, always].flatMap(({ bill, breaks }) => [change(bill, off.bill), whole(breaks)]),
  ]
  const head = ["Session", "Requests", "Peak, off", "Bill, off", "Defaults", "Breaks", "Always", "Breaks"]
  return table([head, ...sessions.map(row)])
}

function bySetup(sessions: readonly Replayed[]): string {
  const total = (setup: Setup, figure: (account: Account) => number) =>
    sum(sessions.map(({ accounts }) => figure(accounts[setup])))
  const row = (setup: Setup) => {
    const sizes = sessions.flatMap(({ accounts }) => accounts[setup].sizes)
    const [bill, base] = [setup, "off" as const].map((which) => total(which, (account) => account.bill))
    return [
      setup,
      whole(bill ?? 0),
      setup === "off" ? "" : change(bill ?? 0, base ?? 0),
      formatTokens(Math.max(...sizes)),
      formatTokens(sum(sizes) / sizes.length),
      whole(total(setup, (account) => account.breaks)),
      `${total(setup, (account) => account.blindEdits)} of ${total(setup, (account) => account.edits)}`,
    ]
  }
  const head = ["Plugin", "Bill", "Change", "Peak context", "Mean context", "Cache breaks", "Edits with reads hidden"]
  return table([head, ...(Object.keys(SETUPS) as Setup[]).map(row)])
}
