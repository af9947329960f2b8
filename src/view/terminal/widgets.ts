/** What the plugin shows around the host's own chat. */

import {
  dotted,
  formatMoney,
  formatTokens,
  hiddenIn,
  isPruning,
  plural,
  type Session,
  type SessionInfo,
  sessionName,
  standingOf,
  textTokens,
  totalFreed,
} from "../../core/index.ts"
import { gaugeLine } from "./gauge.ts"
import { bold, clip, firstThatFits, type Line, line, muted, span, widthOf } from "./line.ts"

const LONGEST_NAME = 24

export function promptGauge(session: Session, width: number): Line[] {
  if (session.transcript.length === 0) return []
  const gauge = gaugeLine(session.gauge, width)
  const name = session.branch?.name && session.name
  const branch = name ? line(span("⎇ ", "primary"), clip([span(name)], LONGEST_NAME), muted(" · ")) : []
  return [widthOf(branch) + widthOf(gauge) <= width ? line(branch, gauge) : gauge]
}

export function sidebarCard(session: Session, width: number, parent?: SessionInfo): Line[] {
  const { tree, branch } = session
  const hidden = hiddenIn(session)
  const records = session.decisions.filter(({ confirmed }) => confirmed).length
  const branches = tree.branches.size
  const lines = [
    [bold("Context tree"), muted("  /tree")],
    gaugeLine(session.gauge, width),
    branch && [span("⎇ ", "primary"), span(session.name), muted(` · ${standingOf(tree, session.id)}`)],
    branch && [muted(`  from "${sessionName(tree, branch.parent, parent)}"`)],
    !branch && branches > 0 && [span("⎇ ", "primary"), span(plural(branches, "branch", "branches"))],
    hidden.edits > 0 && [
      span("✂ ", "info"),
      span(`${plural(hidden.edits, "edit")} · ~${formatTokens(hidden.tokens)} hidden`),
    ],
    records > 0 && [span("◆ ", "primary"), span(plural(records, "decision"))],
  ]
  return lines.flatMap((text) => (text ? [clip(text, width)] : []))
}

/** What the next request saves, net of our own note, tools and ids. */
export function pruneStatus(session: Session, width: number): Line[] {
  if (session.transcript.length === 0) return []
  const saved = session.spared
  if (saved <= 0) return [clip([muted("prune idle")], width)]
  const head = `prune −${Math.max(1, Math.round((saved / (session.size.tokens + saved)) * 100))}%`
  return [firstThatFits([[muted(dotted(head, `${formatTokens(saved)} saved`))], [muted(head)]], width)]
}

/** The last prune or trim that is still in force, and the session's account so far. */
export function summaryCard(session: Session, width: number): Line[] {
  const live = session.liveEdits.filter(({ line }) => isPruning(line))
  const made = live.at(-1)?.line
  const edge = span("▎", "info")
  if (!made) return [clip(line(edge, span("Nothing is pruned in this session")), width)]

  const batch = live.filter((applied) => applied.line === made).map(({ edit }) => edit)
  const after = batch.reduce((sum, edit) => sum + textTokens(edit.text ?? ""), 0)
  const before = after + totalFreed(batch)
  const title = made.type === "prune.applied" ? `Pruned: ${made.data.topic}` : "Trimmed old tool results"
  const { model, savings } = session
  const { net } = savings
  const amount = model?.prices?.input ? formatMoney(Math.abs(savings.dollars)) : `${formatTokens(Math.abs(net))} tokens`
  return [
    line(edge, bold(title)),
    line(
      edge,
      span(`${formatTokens(before)} → ${formatTokens(after)} tokens`),
      muted(` (−${Math.floor((1 - after / before) * 100)}%)`),
    ),
    line(
      edge,
      muted(dotted(net < 0 ? `${amount} to earn back` : `${amount} saved so far, net`, "/tree reads or restores it")),
    ),
  ].map((text) => clip(text, width))
}
