import { type CommandInfo, memoized } from "../../core/index.ts"
import { keyLabel } from "./key-hints.ts"
import { bold, fit, gap, type Line, line, muted, packed, type Role, span, widthOf } from "./line.ts"

export interface HelpLine {
  readonly section: string
  readonly line: Line
}

/** A longer key makes its own row ragged, and leaves the others alone. */
const WIDEST_KEY = 8
const INDENT = 2

const LEGEND: readonly (readonly [glyph: string, role: Role, meaning: string])[] = [
  ["●", "success", "your turn"],
  ["○", "secondary", "reply"],
  ["⚙", "warning", "tool call"],
  ["▤", "success", "paste or attachment"],
  ["⎇", "primary", "branch"],
  ["◆", "primary", "confirmed record"],
  ["◇", "primary", "unreviewed summary"],
  ["■", "info", "pruned block"],
  ["≡", "info", "compaction"],
  ["▸6", "muted", "six rows folded"],
  ["✂", "info", "hidden from the model"],
  ["⚠", "warning", "10k tokens or more"],
  ["✗", "error", "failed"],
  ["↯", "warning", "cache miss"],
  ["⊙", "primary", "pinned"],
  ["⚑", "primary", "label"],
  ["┃", "text", "model switch"],
  ["┄2h┄", "muted", "idle"],
  ["~", "text", "estimate"],
]

/** What nobody could guess gets a table. Vim's own keys and the legend are packed. */
export const helpLines = memoized((commands: readonly CommandInfo[], width: number): readonly HelpLine[] => {
  const bound = (section: CommandInfo["section"]) =>
    commands.filter((command) => command.section === section && command.keys?.length)
  const clauses = (section: CommandInfo["section"]) =>
    bound(section).map((command) => [bold(firstKey(command)), muted(` ${command.title}`)])
  const pack = (clauses: readonly Line[]) => packed(clauses, width - INDENT, 3)
  const sections = {
    Act: table(bound("act")),
    "The cursor's branch": table(bound("branches")),
    Views: table(bound("views")),
    Move: pack(clauses("move")),
    Fold: pack(clauses("fold")),
    Legend: pack(LEGEND.map(([glyph, role, meaning]) => [span(glyph, role), muted(` ${meaning}`)])),
  }
  return Object.entries(sections).flatMap(([section, lines]) =>
    [[span("▍", "accent"), span(section)], ...lines.map((text) => line(gap(INDENT), text))].map((text) => ({
      section,
      line: text,
    })),
  )
})

const firstKey = ({ keys }: CommandInfo) => keyLabel(keys?.[0] ?? "")

function table(commands: readonly CommandInfo[]): Line[] {
  const keys = Math.max(
    0,
    ...commands.map((command) => firstKey(command).length).filter((cells) => cells <= WIDEST_KEY),
  )
  const names = Math.max(0, ...commands.map(({ title }) => title.length))
  return commands.map((command) => {
    const key = [bold(firstKey(command))]
    return line(
      key,
      gap(Math.max(0, keys - widthOf(key)) + 2),
      fit([span(command.title)], names + 2),
      muted(command.help),
    )
  })
}
