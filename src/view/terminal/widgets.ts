/** What the plugin shows around the host's own chat. */

import {
  decisionsOf,
  formatMoney,
  formatTokens,
  isPruning,
  plural,
  type TreeSnapshot,
  textTokens,
  totalFreed,
} from "../../core/index.ts"
import { gaugeIn, sessionIn, transcriptOf } from "../outline/sessions.ts"
import { gaugeBar, gaugeFigure, gaugeLine } from "./gauge.ts"
import { bold, clip, dotted, firstThatFits, type Line, line, muted, span, widthOf } from "./line.ts"

const LONGEST_NAME = 24

export function promptGauge(snapshot: TreeSnapshot, width: number): Line[] {
  if (transcriptOf(snapshot).length === 0) return []
  const gauge = gaugeLine(gaugeIn(snapshot), width)
  const name = snapshot.tree.branches.get(snapshot.current)?.name
  const branch = name ? line(span("⎇ ", "primary"), clip([span(name)], LONGEST_NAME), muted(" · ")) : []
  return [widthOf(branch) + widthOf(gauge) <= width ? line(branch, gauge) : gauge]
}

export function sidebarCard(snapshot: TreeSnapshot, width: number): Line[] {
  const { hidden, edits, windowIndex } = sessionIn(snapshot)
  const branch = snapshot.tree.branches.get(snapshot.current)
  const hiding = edits.filter(
    (applied) => applied.active && applied.edit.freed > 0 && windowIndex.reaches(applied),
  ).length
  const records = decisionsOf(edits).filter(({ confirmed }) => confirmed).length
  const branches = snapshot.tree.branches.size
  const lines = [
    [bold("Context tree"), muted("  /tree")],
    gaugeLine(gaugeIn(snapshot), width),
    branch && [span("⎇ ", "primary"), span(sessionIn(snapshot, snapshot.current).name), muted(` · ${branch.status}`)],
    branch && [muted(`  from "${sessionIn(snapshot, branch.parent).name}"`)],
    !branch && branches > 0 && [span("⎇ ", "primary"), span(plural(branches, "branch", "branches"))],
    hiding > 0 && [span("✂ ", "info"), span(`${plural(hiding, "edit")} · ~${formatTokens(hidden)} hidden`)],
    records > 0 && [span("◆ ", "primary"), span(plural(records, "decision"))],
  ]
  return lines.flatMap((text) => (text ? [clip(text, width)] : []))
}

/** What the next request saves, net of our own note, tools and ids. With no saving, how full the window is. */
export function pruneStatus(snapshot: TreeSnapshot, width: number): Line[] {
  if (transcriptOf(snapshot).length === 0) return []
  const projection = sessionIn(snapshot)
  const { tokens, window } = gaugeIn(snapshot)
  const saved = projection.spared
  const [head, detail] =
    saved > 0
      ? [`prune −${Math.max(1, Math.round((saved / (tokens + saved)) * 100))}%`, `${formatTokens(saved)} saved`]
      : ["prune idle", window > 0 && `${Math.round((tokens / window) * 100)}% of window`]
  return [firstThatFits([[muted(dotted(head, detail))], [muted(head)]], width)]
}

/** The last prune or trim that is still in force, and the session's account so far. */
export function summaryCard(snapshot: TreeSnapshot, width: number): Line[] {
  const { edits, windowIndex } = sessionIn(snapshot)
  const live = edits.filter((applied) => applied.active && isPruning(applied.line) && windowIndex.reaches(applied))
  const made = live.at(-1)?.line
  const gauge = gaugeIn(snapshot)
  const usage = line(gaugeBar(gauge, Math.min(20, Math.floor(width / 4))), span(` ${gaugeFigure(gauge)}`))
  const edge = span("▎", "info")
  if (!made) return [clip(line(edge, span("Nothing is pruned in this session  "), usage), width)]

  const batch = live.filter((applied) => applied.line === made).map(({ edit }) => edit)
  const after = batch.reduce((sum, edit) => sum + textTokens(edit.text ?? ""), 0)
  const before = after + totalFreed(batch)
  const title = made.type === "prune.applied" ? `Pruned: ${made.data.topic}` : "Trimmed old tool results"
  const { model, savings } = sessionIn(snapshot)
  const { net } = savings
  const amount = model?.prices?.input ? formatMoney(Math.abs(savings.dollars)) : `${formatTokens(Math.abs(net))} tokens`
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
