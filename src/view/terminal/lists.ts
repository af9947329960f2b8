import { bodyOf, type Decision, dotted, formatMinute, type Session } from "../../core/index.ts"
import { decisionsIn } from "../outline/sessions.ts"
import { clamp, type View } from "../state.ts"
import { wrap } from "./cells.ts"
import { consumerLines, type Listed } from "./consumers.ts"
import { frameOf } from "./frame.ts"
import { bold, fit, type Line, line, muted, selected, span } from "./line.ts"
import { stretchLines } from "./stretch.ts"

const CLOSED_CARD = 3

function decisionLines(session: Session, cursor: number, width: number): Listed[] {
  const decisions = decisionsIn(session)
  if (decisions.length === 0) return [{ line: [muted("No decisions on this path yet. /merge on a branch makes one.")] }]
  return decisions.flatMap((decision, index) => {
    const isFirst = decisions[index - 1]?.confirmed !== decision.confirmed
    const heading = { line: [muted(decision.confirmed ? "Confirmed records" : "Unreviewed summaries")] }
    const lines = card(decision, index === cursor, width).map((text) => ({ line: text, index }))
    return [...(isFirst ? [heading] : []), ...lines, { line: [] }]
  })
}

function card({ applied, confirmed }: Decision, isCursor: boolean, width: number): Line[] {
  const { type, data, ts } = applied.line
  const record = type === "decision.recorded" ? data : undefined
  const name = record?.name ?? (confirmed ? "summary of a range" : "summary of another branch")
  const facts = dotted(formatMinute(ts), record?.model?.id)
  const title = fit(
    line(
      span(confirmed ? "◆ " : "◇ ", "primary"),
      bold(name),
      muted(`  ${facts}`),
      confirmed && [span("  ✓", "success"), muted(" confirmed")],
    ),
    width,
  )
  const body = bodyOf(applied.edit)
    .split("\n")
    .filter((text) => text.trim() !== "")
  const texts = (isCursor ? body : body.filter((text) => !text.startsWith("#")).slice(0, CLOSED_CARD)).flatMap((text) =>
    wrap(text.replace(/^#+ /, ""), width - 2).map((part) => [
      span("┊ ", "border"),
      text.startsWith("#") ? bold(part) : span(part, isCursor ? "text" : "muted"),
    ]),
  )
  return isCursor ? [selected(title), ...texts] : [title, ...texts.slice(0, CLOSED_CARD)]
}

/** The lines on show: from the top while the cursor's entry fits, and otherwise as far down as it needs. */
function listWindow(view: View): Listed[] {
  const { pane } = view
  const { width, height } = frameOf(view).rows
  if (pane.kind === "tree") return []
  if (pane.kind === "consumers") return consumerLines(view, pane, width, height)
  if (pane.kind === "stretch") return stretchLines(pane, width, height).map((text) => ({ line: text }))
  const all = decisionLines(view.session, pane.index, width)
  const isCursor = ({ index }: Listed) => index === pane.index
  const top = clamp(all.findLastIndex(isCursor) + 2 - height, 0, all.findIndex(isCursor))
  return all.slice(top, top + height)
}

export const listLines = (view: View): Line[] => listWindow(view).map((listed) => listed.line)

/** The index of the entry on a line of the body. */
export const listedAt = (view: View, place: number): number | undefined => listWindow(view)[place]?.index
