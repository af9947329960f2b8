import { clamp } from "../state.ts"
import { cellsIn, printable, wrap } from "./cells.ts"
import { bold, fit, gap, type Line, line, muted, rightAligned, selected, span, spread } from "./line.ts"

/** A dialog: a text that may need scrolling, over a few answers. */
export interface Question {
  readonly title: string
  readonly text: string
  readonly choices: readonly { readonly title: string; readonly detail?: string }[]
  /** A line over the answers that `key` cycles. */
  readonly setting?: { readonly name: string; readonly key: string; readonly title: string }
  readonly index: number
  readonly offset: number
}

/** The title, the blank lines around the text, and its position. */
const CHROME = 4
/** A setting and the blank line under it. */
export const SETTING_ROWS = 2

/** `page` is how many lines of the text show at once, and `offset` the first of them. */
export function layQuestion(
  question: Question,
  width: number,
  rows: number,
): { lines: Line[]; page: number; offset: number } {
  const { title, text, choices, index, setting } = question
  const [heading = "", ...more] = wrap(title, width - 5)
  const all = text ? wrap(text, width) : []
  const page = Math.max(1, rows - CHROME - choices.length - more.length - (setting ? SETTING_ROWS : 0))
  const offset = clamp(question.offset, 0, all.length - page)
  const shown = all.slice(offset, offset + page)
  const titles = Math.max(0, ...choices.map((choice) => cellsIn(printable(choice.title))))
  const answers = choices.map((choice, place) => {
    const isChosen = place === index
    const name = span(choice.title, "text", isChosen ? "bold" : undefined)
    const answer = fit(
      line(
        span(isChosen ? "› " : "  ", "primary"),
        name,
        gap(titles - cellsIn(name.text) + 2),
        muted(choice.detail ?? ""),
      ),
      width,
    )
    return isChosen ? selected(answer) : answer
  })
  const position = all.length > page ? `${offset + 1}–${offset + shown.length} of ${all.length} · PgUp/PgDn` : ""
  const lines = [
    spread([bold(heading)], [muted("esc")], width),
    ...more.map((part) => [bold(part)]),
    ...(shown.length > 0 ? [[], ...shown.map((part) => [span(part)])] : []),
    ...(position || answers.length > 0 ? [rightAligned([muted(position)], width)] : []),
    ...(setting
      ? [spread([span(`${setting.name}: `), bold(setting.title)], [bold(setting.key), muted(" changes")], width), []]
      : []),
    ...answers,
  ]
  return { lines, page, offset }
}
