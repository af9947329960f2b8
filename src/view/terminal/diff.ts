import { fileLine, memoized, type Patch } from "../../core/index.ts"
import { wrap } from "./cells.ts"
import { bold, type Line, line, muted, type Role, rule, span, widthOf } from "./line.ts"

const SIGN_ROLES: Record<string, Role> = { "+": "success", "-": "error" }

/** Every line of the diff pane, and the line on which each file starts. */
export const diffLines = memoized((patches: readonly Patch[], width: number) => {
  const files = patches.map((patch): Line[] => {
    const heading = [bold(fileLine(patch)), span(" ")]
    return [line(heading, rule(width - widthOf(heading))), ...bodyOf(patch, width), []]
  })
  let next = 0
  const starts = files.map(({ length }) => {
    next += length
    return next - length
  })
  return { lines: files.flat(), starts }
})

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
