import { entryKey, formatTokens, keysUnder, memoized, plural, type Source, sumOf } from "../../core/index.ts"
import { type ListedSource, sourcesListed } from "../outline/consumer-list.ts"
import { markOn } from "../outline/sessions.ts"
import { type ConsumersPane, clamp, cropModeOf, type View } from "../state.ts"
import { cellsIn } from "./cells.ts"
import {
  bold,
  clip,
  fit,
  gap,
  type Line,
  line,
  muted,
  type Role,
  rightAligned,
  type Span,
  selected,
  span,
  widthOf,
} from "./line.ts"

const NAME_COLUMN = 64

const NO_PROMPT_YET = "The parts of the prompt are listed after this session's next request."

/** A line of the consumers' or the decisions' pane, with the index of the entry that it belongs to. */
export interface Listed {
  readonly line: Line
  readonly index?: number
}

const EMPTY = {
  source: "Nothing has been sent yet.",
  item: "Nothing has been sent yet.",
  file: "The model reads no file here.",
}

const itemCount = memoized((source: Source) => keysUnder(source).length)

/** What stands before a source's name, and the colour of its bar. */
function lookOf(view: View, { source, path }: ListedSource, { opened }: ConsumersPane): { glyph: Span; role: Role } {
  const { key, parts, isTool, text } = source
  const role = isTool || parts?.[0]?.isTool ? "warning" : (text ?? parts?.[0]?.text) ? "muted" : "secondary"
  if (parts) return { glyph: muted(opened.has(path) ? "▾ " : "▸ "), role }
  if (key && markOn(cropModeOf(view)?.marks, key)) return { glyph: span("✂ ", "error"), role: "error" }
  const { pins } = view.session.resolved
  if (key && (pins.has(key) || (!isTool && pins.has(entryKey(key))))) return { glyph: span("⊙ ", "primary"), role }
  return { glyph: isTool ? span("⚙ ", "warning") : gap(2), role }
}

/** Only the lines on show are drawn. */
export function consumerLines(view: View, pane: ConsumersPane, width: number, height: number): Listed[] {
  const { snapshot, session } = view
  const listed = sourcesListed(snapshot, pane.by, pane.opened)
  if (listed.length === 0) return [{ line: [muted(EMPTY[pane.by])] }]
  const names = Math.min(NAME_COLUMN, Math.floor(width * 0.6))
  const share = (tokens: number) => `${Math.min(100, Math.round((tokens / (session.size.tokens || 1)) * 100))}%`
  const figures = (tokens: number) =>
    line(rightAligned([span(formatTokens(tokens))], 7), rightAligned([muted(share(tokens))], 5))
  const room = width - names - widthOf(figures(0)) - 2
  const largest = listed[0]?.source.tokens || 1

  const drawn = (one: ListedSource, index: number): Listed => {
    const { source, depth } = one
    const { glyph, role } = lookOf(view, one, pane)
    const count = line(source.parts && itemCount(source) > 0 && muted(` · ${plural(itemCount(source), "item")}`))
    const cells = names - depth * 2 - 2 - widthOf(count)
    const name = clip([span(shortened(source.name, cells), source.text ? "muted" : "text")], cells)
    const bar = span("▆".repeat(clamp(Math.round((source.tokens / largest) * room), 1, room)), role)
    const text = fit(
      line(fit(line(gap(depth * 2), glyph, name, count), names), figures(source.tokens), gap(2), bar),
      width,
    )
    return { line: index === pane.index ? selected(text) : text, index }
  }

  const end = listed.findLastIndex(({ isLargest }) => !isLargest) + 1
  const total = sumOf(listed.slice(0, end).flatMap(({ source, group }) => (group ? [] : source)))
  const afterSources = [
    line(fit([gap(2), bold("total")], names), figures(total)),
    ...(pane.by === "source" && !snapshot.prompt ? [[gap(2), muted(NO_PROMPT_YET)]] : []),
    ...(end < listed.length ? [[], [gap(2), bold("Largest items")]] : []),
  ]
  const cursor = pane.index + (pane.index < end ? 0 : afterSources.length)
  const top = clamp(cursor + 2 - height, 0, cursor)
  return Array.from({ length: height }, (_, y) => top + y).flatMap((place): Listed[] => {
    const between = afterSources[place - end]
    if (between) return [{ line: between }]
    const index = place < end ? place : place - afterSources.length
    const one = listed[index]
    return one ? [drawn(one, index)] : []
  })
}

/** The end of a path says more than its start. */
function shortened(name: string, cells: number): string {
  const over = cellsIn(name) - cells
  const [, tool = "", path] = /^((?:\S+ ){0,3})(\S*[\\/]\S*)$/.exec(name) ?? []
  return over > 0 && path ? `${tool}…${path.slice(over + 1)}` : name
}
