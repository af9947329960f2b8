import { formatMoney, formatTokens } from "../../src/core/format.ts"
import { change, sum, table, whole } from "../table.ts"
import type { Account } from "./account.ts"
import type { Replayed } from "./run.ts"

const LEGEND =
  "Pairs are without the plugin → with it. Reported is the change that the plugin's own report claims. " +
  "Re-reads are the edits that needed a repeated read. Premium steps are tool steps that Copilot would count as the user's."

/** For each group, its totals by route. Unless `brief`, each route's sessions too. */
export function costReport(all: readonly Replayed[], brief = false): string {
  const groups = [...Map.groupBy(all, ({ group }) => group)].flatMap(([group, sessions]) => {
    const routes = [...Map.groupBy(sessions, ({ route }) => route)]
    const details = routes.map(([route, some]) => `${group}, on ${route}:\n\n${bySession(some)}`)
    return [...(brief ? [] : details), `${group}, in all:\n\n${byRoute(routes)}`]
  })
  return [...groups, LEGEND].join("\n\n")
}

const pair = (figure: (side: "off" | "on") => string | number) => `${figure("off")} → ${figure("on")}`

const claimed = ({ off, on }: Replayed) => off.bill - (on.reported ?? 0)

function bySession(sessions: readonly Replayed[]): string {
  const row = (session: Replayed) => [
    session.name,
    pair((side) => session[side].sizes.length),
    pair((side) => formatTokens(Math.max(...session[side].sizes))),
    formatMoney(session.off.bill),
    change(session.on.bill, session.off.bill),
    change(claimed(session), session.off.bill),
    whole(session.on.breaks),
    pair((side) => session[side].compactions),
    `${pair((side) => session[side].edits.reread)} of ${session.off.edits.quoting}`,
  ]
  const head = ["Session", "Requests", "Peak", "Bill, off", "Change", "Reported", "Breaks", "Compactions", "Re-reads"]
  return table([head, ...sessions.map(row)])
}

function byRoute(routes: readonly [string, Replayed[]][]): string {
  const row = ([route, sessions]: [string, Replayed[]]) => {
    const total = (side: "off" | "on", figure: (account: Account) => number) =>
      sum(sessions.map((session) => figure(session[side])))
    const changeIn = (figure: (account: Account) => number) => change(total("on", figure), total("off", figure))
    const edits = total("off", ({ edits }) => edits.quoting)
    const rereads = (side: "off" | "on") => (100 * total(side, ({ edits }) => edits.reread)) / Math.max(1, edits)
    const errors = sessions.map((session) => Math.abs(claimed(session) - session.on.bill) / session.off.bill)
    return [
      route,
      whole(sessions.length),
      formatMoney(total("off", ({ bill }) => bill)),
      changeIn(({ bill }) => bill),
      changeIn(({ bill, scriptOutput }) => bill + scriptOutput),
      change(Math.max(...sessions.map(({ off, on }) => on.bill / off.bill)), 1),
      `${pair((side) => `${rereads(side).toFixed(1)}%`)} of ${edits}`,
      `${(100 * Math.max(...errors)).toFixed(1)} points`,
      pair((side) => total(side, ({ premiumSteps }) => premiumSteps)),
    ]
  }
  const head = ["Route", "Sessions", "Bill, off", "Change", "With all output", "Worst", "Re-reads"]
  return table([[...head, "Report's worst error", "Premium steps"], ...routes.map(row)])
}
