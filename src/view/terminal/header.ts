import {
  describeNextRequest,
  dotted,
  formatMoney,
  formatTokens,
  hasUsage,
  isStep,
  nextRequestOf,
  plural,
  promptTokens,
  standingOf,
} from "../../core/index.ts"
import { closedNodesOf } from "../outline/branch-nodes.ts"
import { foldsClosed, isSearching } from "../outline/outline.ts"
import { isHistory, roleOf } from "../outline/row.ts"
import { treeSpend } from "../outline/sessions.ts"
import { itemAt, type View } from "../state.ts"
import { gaugeLine } from "./gauge.ts"
import { keyFor } from "./key-hints.ts"
import { bold, firstThatFits, gap, type Line, line, muted, span, spread, widthOf } from "./line.ts"

const TITLES = { tree: "Context tree", consumers: "Consumers", decisions: "Decisions", stretch: "Crop lines" }

const LEAST_TITLE = 26
const LEAST_GAUGE = 20

/** What the title leaves. A long title gives way by up to half the line, and always by enough for the figure. */
function gaugeRoom(title: Line, width: number): number {
  const leftOver = width - widthOf(title) - 2
  const fairShare = Math.min(width - LEAST_TITLE, width / 2)
  return Math.max(leftOver, fairShare, Math.min(width, LEAST_GAUGE))
}

export const headerLines = (view: View, width: number): Line[] => [titleLine(view, width), factsLine(view, width)]

function titleLine({ session, pane }: View, width: number): Line {
  const { branch, name, gauge } = session
  const where = branch
    ? [span("⎇ ", "primary"), span(name), muted(` (${dotted(standingOf(session.tree, session.id), branch.model?.id)})`)]
    : [span(name)]
  const title = line(bold(TITLES[pane.kind] + (pane.kind === "consumers" ? ` by ${pane.by}` : "")), muted(" · "), where)
  return spread(title, line(gap(1), gaugeLine(gauge, gaugeRoom(title, width))), width)
}

function factsLine(view: View, width: number): Line {
  const { snapshot, session, shape, asSent } = view
  const branches = snapshot.tree.branches.size
  const spend = treeSpend(snapshot)
  const flags = line(
    shape.filter !== "default" && [span(`filter: ${shape.filter}`), muted(" · ")],
    asSent && [span("as sent"), muted(" · ")],
    session.info?.revertedFrom && [span("OpenCode undo pending"), muted(" · ")],
  )
  const money = branches > 0 ? `${formatMoney(session.spend)} here · ${formatMoney(spend)} tree` : formatMoney(spend)
  const facts = dotted(
    branches > 0 ? plural(branches, "branch", "branches") : "no branches",
    closedCount(view),
    spend > 0 && money,
  )
  const figures = view.pane.kind === "tree" ? promptFigures(view) : []
  const next = line(session.size.tokens > 0 && muted(` · next ${describeNextRequest(nextRequestOf(session))}`))
  const known = line(flags, muted(facts))
  const left = line(known, firstThatFits([next], width - widthOf(known) - widthOf(figures.at(-1) ?? []) - 2))
  return spread(left, firstThatFits(figures, width - widthOf(left) - 2), width)
}

function closedCount({ snapshot, shape, commands }: View): string | false {
  const { size } = closedNodesOf(snapshot)
  const key = !isSearching(shape) && keyFor(commands, "closed_branches")
  return size > 0 && `${size} closed${key ? ` (${key} ${foldsClosed(shape) ? "shows" : "hides"})` : ""}`
}

/** What the provider was really sent at the cursor's row, longest form first. A user message takes the reply that first included it. */
function promptFigures(view: View): Line[] {
  const item = itemAt(view)
  if (!item || !isHistory(item.row)) return []
  const { entry } = item.row
  if (entry.kind !== "user" && entry.kind !== "step") return []
  const step = isStep(entry)
    ? entry
    : item.turn?.entries.find((other) => isStep(other) && other.created >= entry.created)
  const name = `T${item.number} ${entry.kind === "step" ? "reply" : roleOf(entry)}`
  if (!step || !hasUsage(step)) {
    const hasEnded = step?.kind === "step" && step.status !== "running"
    return [[muted(dotted(name, hasEnded ? "no usage reported" : "not sent yet"))]]
  }
  const { cacheRead } = step.usage
  const size = [muted(`${name} · prompt `), span(formatTokens(promptTokens(step.usage)))]
  return [line(size, cacheRead > 0 && muted(` · ${formatTokens(cacheRead)} cached`)), size]
}
