import {
  type Bill,
  changesKey,
  formatDuration,
  formatMoney,
  formatTokens,
  isByRule,
  lineCounts,
  plural,
} from "../../core/index.ts"
import { type Digest, digestOf } from "../outline/digest.ts"
import { isSearching } from "../outline/outline.ts"
import { countedAt, foldedTurn, headsTurn, type Item, isHistory, subjectOf } from "../outline/row.ts"
import { matchIn } from "../outline/search.ts"
import { isMarkable, markOn } from "../outline/sessions.ts"
import { hidingEdit, visibilityOf } from "../outline/visibility.ts"
import { cropModeOf, itemAt, type View } from "../state.ts"
import { keyHint } from "./key-hints.ts"
import {
  bold,
  clip,
  fit,
  gap,
  type Line,
  line,
  muted,
  plainText,
  type Role,
  rightAligned,
  type Span,
  selected,
  span,
  spread,
  widthOf,
} from "./line.ts"
import { branchText, callText, editText, type Look, messageText, partRowText, type RowText } from "./row-text.ts"

const COLUMN = 6
const DURATIONS_FROM = 70
const BILLS_FROM = 76
const BILL_COLUMN = 8
/** A hint is drawn only if it leaves the row's own words this many cells. */
const LEAST_WORDS = 36
const HINT_GAP = 4

/** Only the rows on show are touched. */
export function rowLines(view: View, width: number, height: number): Line[] {
  const { items } = view.outline
  const { top, index } = view.cursor
  if (items.length === 0) return [[muted(emptyText(view))]]
  return items.slice(top, top + height).map((item, place) => rowLine(view, item, width, top + place === index))
}

function emptyText({ shape, snapshot }: View): string {
  if (!snapshot.transcripts.has(snapshot.current)) return "Reading the session…"
  if (shape.query.trim()) return `No row matches "${shape.query.trim()}".`
  return shape.filter === "default" ? "No messages yet." : `No row passes the filter ${shape.filter}.`
}

function rowLine(view: View, item: Item, width: number, isCursor: boolean): Line {
  const { snapshot, shape, asSent } = view
  const { row, scope } = subjectOf(item)
  const digest = isHistory(row) ? digestOf({ ...item, row }, shape.filter) : undefined
  const { glyph, words, figure } = textFor(item, { snapshot, asSent, width })
  const label = snapshot.tree.labels.get(row.id)
  const start = line(
    markOf(view, item),
    span(scope.gutter, "border"),
    isNested(item) && gap(2),
    glyph,
    span(" "),
    item.open !== undefined && foldMark(item, digest),
    headsTurn(item) && muted(`T${item.number} `),
    label && [span("⚑", "primary"), span(` ${label} `, "text", "bold")],
  )
  const flags = line(
    filesOf(view, item, width),
    digest && flagsOf(digest, foldedTurn(item) !== undefined && digest.folded > 0),
  )
  // Prose is wrapped to the whole width.
  const columns = line(
    row.kind !== "prose" &&
      line(
        width >= BILLS_FROM && rightAligned([muted(row === item.row ? billFigure(digest?.bill) : "")], BILL_COLUMN),
        width >= DURATIONS_FROM && column(muted(digest?.ms === undefined ? "" : formatDuration(digest.ms))),
        column(figure !== undefined || !digest ? muted(figure ?? "") : tokenFigure(digest, scope.side === "path")),
      ),
  )
  const room = width - widthOf(start) - widthOf(flags) - widthOf(columns)
  const hint = isCursor ? hintFor(view, item) : []
  const hintCells = widthOf(hint) + HINT_GAP
  const hasHint = hint.length > 0 && room - hintCells >= Math.min(LEAST_WORDS, widthOf(words))
  const text = line(start, withMatch(view, item, words, room - (hasHint ? hintCells : 1)), flags)
  const drawn = fit(spread(text, line(hasHint && line(hint, gap(1)), columns), width), width)
  return isCursor ? selected(drawn) : drawn
}

/** On a plan with no prices, the tokens that were read and written. */
function billFigure(bill: Bill | undefined): string {
  if (bill?.dollars) return formatMoney(bill.dollars)
  return bill?.tokens ? `Σ${formatTokens(bill.tokens)}` : ""
}

/** Where a search has found the row by something out of sight, that line takes the place of most of its words. */
function withMatch({ snapshot, shape }: View, { row }: Item, words: Line, room: number): Line {
  const shown = clip(words, room)
  const match = shape.query.trim() && matchIn(snapshot, row, shape.query, plainText(shown))
  if (!match) return shown
  const name = clip(row.kind === "message" ? words : words.slice(0, 1), Math.floor(room / 3))
  return clip(line(name, muted(` … ${match.before}`), bold(match.word), muted(match.after)), room)
}

function textFor(item: Item, look: Look): RowText {
  const { row } = item
  switch (row.kind) {
    case "message":
      return messageText({ ...item, row }, look)
    case "call":
      return callText({ ...item, row }, look)
    case "part":
      return partRowText({ ...item, row }, look)
    case "edit":
      return editText({ ...item, row }, look)
    case "branch":
      return branchText({ ...item, row }, look)
    case "prose": {
      const call = row.hides && callText({ ...item, row: row.hides.row }, look)
      return { glyph: span("┊", "border"), words: call ? line(call.glyph, gap(1), call.words) : [span(row.text)] }
    }
  }
}

const isNested = (item: Item) => isHistory(item.row) && !headsTurn(item) && item.row.entry.kind !== "compaction"

function foldMark(item: Item, digest: Digest | undefined): Line {
  if (item.open) return headsTurn(item) ? [] : [muted("▾ ")]
  return [muted(digest?.folded ? `▸${digest.folded} `.padEnd(4) : "▸ ")]
}

/** The box of crop mode, or the bar beside a range. */
function markOf(view: View, item: Item): Line {
  const { row, scope, turn } = item
  const crop = cropModeOf(view)
  const isOwn = scope.side === "path" && isHistory(row)
  if (view.mode.kind === "range") {
    const ends = [view.mode.start.row.order, itemAt(view)?.row.order ?? 0]
    const isInside = isOwn && Math.min(...ends) <= row.order && row.order <= Math.max(...ends)
    return [isInside ? span("▌ ", "primary") : gap(2)]
  }
  if (!crop) return []
  if (!isOwn) return [gap(4)]
  if (markOn(crop.marks, row.id)) return [muted("["), span("✂", "error"), muted("] ")]
  const step = row.entry.kind === "step" ? row.entry.key : ""
  if (crop.marks.has(step) || crop.marks.has(turn?.head?.id ?? "")) return [span(" ✂  ", "error")]
  const isUnit =
    crop.unit === "turn" ? headsTurn(item) : crop.unit === "step" ? step !== "" : view.session.croppable.has(row.id)
  return [isUnit && isMarkable(view.session, crop.unit === "step" ? step : row.id) ? muted("[ ] ") : gap(4)]
}

/** `2 files +12 −3`, with a `?` where some of that may be another branch's work. */
function filesOf({ changes }: View, item: Item, width: number): Line {
  const counted = countedAt(item)
  const { files = [], uncertain } = (counted && changes.get(changesKey(counted))) ?? {}
  if (files.length === 0) return []
  const count = width >= DURATIONS_FROM ? `${plural(files.length, "file")} ` : ""
  return line(muted(`  ${count}${lineCounts(files)}`), uncertain && span("?", "warning"))
}

function flagsOf({ failed, big, cropped, pinned, misses }: Digest, counts: boolean): Line {
  const flag = (count: number, glyph: string, role: Role) =>
    count > 0 && [muted(counts ? ` ${count}` : " "), span(glyph, role)]
  const miss = misses.length === 1 && !counts ? misses[0] : undefined
  return line(
    flag(failed, "✗", "error"),
    flag(big, "⚠", "warning"),
    flag(cropped, "✂", "info"),
    flag(pinned, "⊙", "primary"),
    flag(misses.length, "↯", "warning"),
    miss && muted(miss.cause ? ` cache miss: ${miss.cause}` : " cache miss"),
  )
}

const column = (figure: Span): Line => rightAligned([figure], COLUMN)

/** What the model is sent or, struck out, what it would have been. */
function tokenFigure({ stored, sent, cropped, folded }: Digest, isOwn: boolean): Span {
  const isGone = sent === 0 ? stored > 0 : cropped > 0 && folded === 0
  return isGone ? span(formatTokens(stored), "muted", "struck") : span(formatTokens(sent), isOwn ? "text" : "muted")
}

/** The one thing that the user is most likely to do with this row. */
function hintFor(view: View, item: Item): Line {
  const { commands, snapshot, mode, reader } = view
  const { row, scope, open } = item
  if (mode.kind === "crop" && row.kind === "part" && row.part.kind === "paste" && markOn(mode.marks, row.id))
    return keyHint(commands, "revise", "lines")
  if (mode.kind !== "browse" || reader.kind === "help") return []
  if (row.kind === "branch") {
    if (open === false) return keyHint(commands, "expand", "expand")
    return row.node.deleted || row.node.session === snapshot.current ? [] : keyHint(commands, "go", "switch")
  }
  const isTrim = row.kind === "edit" && isByRule(row.applied.edit)
  if (row.kind === "prose" && isByRule(row.of.applied.edit))
    return row.hides ? keyHint(commands, "restore", "restore") : []
  if (hidingEdit(item) && !(isTrim && !open)) return keyHint(commands, "restore", "restore")
  // A search holds every turn open.
  if (open !== undefined && !(isSearching(view.shape) && headsTurn(item)))
    return keyHint(commands, "fold_toggle", open ? "fold" : "open")
  const isWhole = isHistory(row) && scope.side === "path" && visibilityOf(scope.session, row).state === "whole"
  const isBulk =
    row.kind === "call"
      ? row.call.status !== "running"
      : isHistory(row) && row.entry.kind === "user" && (row.kind === "part" || row.entry.author === "tool")
  const canCrop = isWhole && isBulk && !scope.session.resolved.pins.has(row.id)
  return canCrop ? keyHint(commands, "mark", "mark") : []
}
