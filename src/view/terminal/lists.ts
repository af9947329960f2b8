import {
  bodyOf,
  type Decision,
  dotted,
  formatTime,
  formatTokens,
  type Session,
  sumOf,
  type TreeSnapshot,
} from "../../core/index.ts"
import { decisionsIn, type ListedSource, sourcesListed } from "../outline/sessions.ts"
import { clamp, type View } from "../state.ts"
import { wrap } from "./cells.ts"
import { frameOf } from "./frame.ts"
import {
  bold,
  fit,
  gap,
  type Line,
  line,
  muted,
  type Role,
  type Span,
  selected,
  span,
  spread,
  widthOf,
} from "./line.ts"

/** A line of the consumers' or the decisions' pane, with the index of the entry that it belongs to. */
interface Listed {
  readonly line: Line
  readonly index?: number
}

const NAME_COLUMN = 30
const CLOSED_CARD = 3

/** What stands before a source's name, and the colour of its bar. */
function lookOf({ source, group }: ListedSource, opened: ReadonlySet<string>): { glyph: Span; role: Role } {
  if (group) return { glyph: gap(4), role: "border" }
  if (source.parts) return { glyph: muted(opened.has(source.name) ? "▾ " : "▸ "), role: "muted" }
  return source.isTool ? { glyph: span("⚙ ", "warning"), role: "warning" } : { glyph: gap(2), role: "secondary" }
}

function consumerLines(snapshot: TreeSnapshot, opened: ReadonlySet<string>, cursor: number, width: number): Listed[] {
  const listed = sourcesListed(snapshot, opened)
  const total = sumOf(listed.flatMap(({ source, group }) => (group ? [] : source)))
  if (total === 0) return [{ line: [muted("Nothing has been sent yet.")] }]
  const names = Math.min(NAME_COLUMN, Math.floor(width / 2))
  const figures = (tokens: number) =>
    line(spread([], [span(formatTokens(tokens))], 7), spread([], [muted(`${Math.round((tokens / total) * 100)}%`)], 5))
  const largest = listed[0]?.source.tokens || 1
  const rows = listed.map(({ source, group }, index) => {
    const { glyph, role } = lookOf({ source, group }, opened)
    // The end of a file's path says more than its start.
    const name = group ? muted(source.name.replace(/^.*[\\/](?=.)/, "")) : span(source.name)
    const cells = Math.max(1, Math.round((source.tokens / largest) * (width - names - widthOf(figures(0)) - 2)))
    const bar = span("▆".repeat(cells), role)
    const text = fit(line(fit([glyph, name], names), figures(source.tokens), gap(2), bar), width)
    return { line: index === cursor ? selected(text) : text, index }
  })
  const unseen = !snapshot.prompt && "The parts of the prompt are listed after this session's next request."
  return [
    ...rows,
    { line: line(fit([gap(2), bold("total")], names), figures(total)) },
    ...(unseen ? [{ line: [] }, { line: [gap(2), muted(unseen)] }] : []),
  ]
}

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
  const facts = dotted(formatTime(ts).slice(0, 16), record?.model?.id)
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
  const { pane, snapshot } = view
  const { width, height } = frameOf(view).rows
  if (pane.kind === "tree") return []
  const all =
    pane.kind === "consumers"
      ? consumerLines(snapshot, pane.opened, pane.index, width)
      : decisionLines(view.session, pane.index, width)
  const isCursor = ({ index }: Listed) => index === pane.index
  const top = clamp(all.findLastIndex(isCursor) + 2 - height, 0, all.findIndex(isCursor))
  return all.slice(top, top + height)
}

export const listLines = (view: View): Line[] => listWindow(view).map((listed) => listed.line)

/** The index of the entry on a line of the body. */
export const listedAt = (view: View, place: number): number | undefined => listWindow(view)[place]?.index
