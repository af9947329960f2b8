import { fileLine, memoized, type Patch } from "../../core/index.ts"
import { wrap } from "./cells.ts"
import { type Line, muted, type Role, ruledTitle, span } from "./line.ts"

const SIGN_ROLES: Record<string, Role> = { "+": "success", "-": "error" }

/** Every line of the diff pane, and the line on which each file starts. */
export const diffLines = memoized((patches: readonly Patch[], width: number) => {
  const files = patches.map((patch): Line[] => [ruledTitle(fileLine(patch), width), ...bodyOf(patch, width), []])
  let next = 0
  const starts = files.map(({ length }) => {
    next += length
    return next - length
  })
  return { lines: files.flat(), starts }
})

/** The line on which the next or the previous file starts, or `offset` if there is none. */
export const nextFileAt = (starts: readonly number[], offset: number, direction: 1 | -1): number =>
  (direction > 0 ? starts.find((at) => at > offset) : starts.findLast((at) => at < offset)) ?? offset

function bodyOf({ text, tooLong }: Patch, width: number): Line[] {
  if (tooLong) return [[muted("Too long to show here.")]]
  const rows = text.replace(/\r?\n$/, "").split(/\r?\n/)
  const first = rows.findIndex((row) => row.startsWith("@@"))
  return (first < 0 ? [] : rows.slice(first)).flatMap((row): Line[] => {
    const sign = row.charAt(0)
    if (sign === "@" || sign === "\\") return [[muted(row)]]
    const role = SIGN_ROLES[sign]
    const parts = row.length > 1 ? wrap(row.slice(1), width - 2) : [""]
    return parts.map((part, place) => [span(place === 0 ? `${sign} ` : "  ", role), span(part, role)])
  })
}
