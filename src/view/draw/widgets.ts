/** What the plugin shows around the host's own chat. */

import { decisionsOf } from "../../core/decisions.ts"
import { totalFreed } from "../../core/edit.ts"
import { formatMoney, formatTokens, plural } from "../../core/format.ts"
import { isPruning } from "../../core/line.ts"
import { entriesAfter } from "../../core/price.ts"
import { hiddenTokens, overheadOf, savingsOf } from "../../core/savings.ts"
import type { Scene } from "../../core/scene.ts"
import { textTokens } from "../../core/tokens.ts"
import { contextOf, gaugeIn, modelOf, nameOf, transcriptOf } from "../model/family.ts"
import { bold, clip, dotted, firstThatFits, type Line, line, muted, span, widthOf } from "../text/line.ts"
import { gaugeBar, gaugeFigure, gaugeLine } from "./gauge.ts"

const LONGEST_NAME = 24

export function promptGauge(scene: Scene, width: number): Line[] {
  if (transcriptOf(scene).length === 0) return []
  const gauge = gaugeLine(gaugeIn(scene), width)
  const name = scene.tree.branches.get(scene.current)?.name
  const branch = name ? line(span("⎇ ", "primary"), clip([span(name)], LONGEST_NAME), muted(" · ")) : []
  return [widthOf(branch) + widthOf(gauge) <= width ? line(branch, gauge) : gauge]
}

export function sidebarCard(scene: Scene, width: number): Line[] {
  const { window, edits, places } = contextOf(scene)
  const branch = scene.tree.branches.get(scene.current)
  const hiding = edits.filter((held) => held.active && held.edit.freed > 0 && places.reaches(held)).length
  const records = decisionsOf(edits).filter(({ confirmed }) => confirmed).length
  const branches = scene.tree.branches.size
  const lines = [
    [bold("Context tree"), muted("  /tree")],
    gaugeLine(gaugeIn(scene), width),
    branch && [span("⎇ ", "primary"), span(nameOf(scene, scene.current)), muted(` · ${branch.status}`)],
    branch && [muted(`  from "${nameOf(scene, branch.parent)}"`)],
    !branch && branches > 0 && [span("⎇ ", "primary"), span(plural(branches, "branch", "branches"))],
    hiding > 0 && [
      span("✂ ", "info"),
      span(`${plural(hiding, "edit")} · ~${formatTokens(hiddenTokens(window, edits))} hidden`),
    ],
    records > 0 && [span("◆ ", "primary"), span(plural(records, "decision"))],
  ]
  return lines.flatMap((text) => (text ? [clip(text, width)] : []))
}

/** What the next request saves, net of our own note, tools and ids. With no saving, how full the window is. */
export function pruneStatus(scene: Scene, width: number): Line[] {
  if (transcriptOf(scene).length === 0) return []
  const context = contextOf(scene)
  const { tokens, window } = gaugeIn(scene)
  const saved = hiddenTokens(context.window, context.edits) - overheadOf(context.sent)
  const [head, detail] =
    saved > 0
      ? [`prune −${Math.max(1, Math.round((saved / (tokens + saved)) * 100))}%`, `${formatTokens(saved)} saved`]
      : ["prune idle", window > 0 && `${Math.round((tokens / window) * 100)}% of window`]
  return [firstThatFits([[muted(dotted(head, detail))], [muted(head)]], width)]
}

/** The last prune or trim that is still in force, and the session's account so far. */
export function summaryCard(scene: Scene, width: number): Line[] {
  const { edits, places } = contextOf(scene)
  const live = edits.filter((held) => held.active && isPruning(held.line) && places.reaches(held))
  const made = live.at(-1)?.line
  const gauge = gaugeIn(scene)
  const usage = line(gaugeBar(gauge, Math.min(20, Math.floor(width / 4))), span(` ${gaugeFigure(gauge)}`))
  const edge = span("▎", "info")
  if (!made) return [clip(line(edge, span("Nothing is pruned in this session  "), usage), width)]

  const batch = live.filter((held) => held.line === made).map(({ edit }) => edit)
  const after = batch.reduce((sum, edit) => sum + textTokens(edit.text ?? ""), 0)
  const before = after + totalFreed(batch)
  const title = made.type === "prune.applied" ? `Pruned: ${made.data.topic}` : "Trimmed old tool results"
  const model = modelOf(scene)
  const own = entriesAfter(transcriptOf(scene), scene.tree.branches.get(scene.current)?.anchor)
  const { net } = savingsOf(own, edits, { model, assisted: true })
  const amount = model?.prices?.input
    ? formatMoney((Math.abs(net) * model.prices.input) / 1e6)
    : `${formatTokens(Math.abs(net))} tokens`
  return [
    line(edge, bold(title)),
    line(
      edge,
      span(`${formatTokens(before)} → ${formatTokens(after)} tokens`),
      muted(` (−${Math.floor((1 - after / before) * 100)}%)  `),
      usage,
    ),
    line(
      edge,
      muted(dotted(net < 0 ? `${amount} to earn back` : `${amount} saved so far, net`, "/tree reads or restores it")),
    ),
  ].map((text) => clip(text, width))
}
