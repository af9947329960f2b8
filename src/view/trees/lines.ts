import { dotted, figuresOf, plural, sessionFacts, treeFacts } from "../../core/index.ts"
import { wrap } from "../terminal/cells.ts"
import { statusLine, TYPING_KEYS } from "../terminal/footer.ts"
import { MARGIN } from "../terminal/frame.ts"
import { keyHint } from "../terminal/key-hints.ts"
import {
  bold,
  clip,
  gap,
  type Line,
  line,
  muted,
  rightAligned,
  rule,
  selected,
  span,
  spread,
  widthOf,
} from "../terminal/line.ts"
import { framed } from "../terminal/screen.ts"
import { bodyHeight, type ListRow, rowsOf, type TreeList } from "./list.ts"

const LEAST_NAME = 14

const columns = ({ activity, size, spend }: ReturnType<typeof figuresOf>): Line =>
  line(rightAligned([muted(activity)], 8), rightAligned([muted(size)], 7), rightAligned([muted(spend)], 9))

export function renderList(list: TreeList, now: number): Line[] {
  const { trees, query, index, top, commands, isTyping } = list
  const width = list.width - 2 * MARGIN
  const rows = rowsOf(list)
  const body = rows.slice(top, top + bodyHeight(list)).map((row, place) => {
    const text = rowLine(list, row, width, now)
    return top + place === index ? selected(text) : text
  })
  const sessions = trees?.flatMap((tree) => tree.sessions) ?? []
  const counts = dotted(trees && plural(trees.length, "tree"), trees && plural(sessions.length, "session"))
  const header = [
    line(bold("Context trees"), counts && muted(` · ${counts}`)),
    rightAligned(columns({ activity: "active", size: "tokens", spend: "spend" }), width),
    [rule(width)],
  ]
  const typed = line(
    bold("/"),
    span(query),
    isTyping && span("▏", "primary"),
    muted(` · ${plural(rows.length, "row")}`),
  )
  const hasUnknown = sessions.some(({ tokens }) => tokens === null)
  const status = isTyping || query ? typed : line(hasUnknown && muted("? is known after a session's next reply"))
  const verbs = { ...(rows.length > 0 && { go: "go there" }), search: "search", back: query ? "clear" : "back" }
  const keys = Object.entries(verbs).flatMap(([id, verb]) => line(keyHint(commands, id, verb), gap(2)))
  const footer = [statusLine(status, width), isTyping ? TYPING_KEYS : keys]
  const empty = () => wrap(emptyText(list), width).map((part) => [muted(part)])
  return framed([...header, ...(body.length > 0 ? body : empty())], footer, list, width)
}

function emptyText({ trees, query, fault }: TreeList): string {
  if (!trees) return fault ?? "Reading the project's sessions…"
  if (trees.length === 0) return "This project has no sessions yet. Send a message to start one."
  return `No name, label or record matches "${query.trim()}".`
}

function rowLine({ current }: TreeList, row: ListRow, width: number, now: number): Line {
  if (!("of" in row))
    return spread([gap(2), span(row.kind === "label" ? "⚑ " : "◆ ", "primary"), span(row.text)], [], width)
  const start = row.kind === "tree" ? [span("● ", "success")] : [gap(2), span("⎇ ", "primary")]
  const facts = row.kind === "tree" ? treeFacts(row.of) : sessionFacts(row.of)
  const after = line(row.session === current && [span(" ←", "primary"), span(" here")], facts && muted(`  ${facts}`))
  const figures = columns(figuresOf(row.of, now))
  const room = width - widthOf(start) - widthOf(figures) - widthOf(after) - 1
  const name = clip([row.kind === "tree" ? bold(row.of.name) : span(row.of.name)], Math.max(LEAST_NAME, room))
  return spread(line(start, name, after), figures, width)
}
