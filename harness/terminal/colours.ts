import type { IBufferCell } from "@xterm/headless"

export type Theme = "dark" | "light"

/** The terminal's own colours, which a TUI asks for to choose between its dark and light look. */
export const THEMES: Record<Theme, { fg: string; bg: string }> = {
  dark: { fg: "#e5e5e5", bg: "#101010" },
  light: { fg: "#1a1a1a", bg: "#ffffff" },
}

/** One cell as it looks. Colours are `#rrggbb`. The second half of a wide character has width 0. */
export interface Cell {
  char: string
  width: number
  fg: string
  bg: string
  bold: boolean
  dim: boolean
  italic: boolean
  underline: boolean
}

export function readCell(cell: IBufferCell, theme: Theme): Cell {
  const fg = cell.isFgDefault() ? THEMES[theme].fg : colour(cell.getFgColor(), cell.isFgRGB())
  const bg = cell.isBgDefault() ? THEMES[theme].bg : colour(cell.getBgColor(), cell.isBgRGB())
  return {
    char: cell.getChars() || " ",
    width: cell.getWidth(),
    ...(cell.isInverse() ? { fg: bg, bg: fg } : { fg, bg }),
    bold: Boolean(cell.isBold()),
    dim: Boolean(cell.isDim()),
    italic: Boolean(cell.isItalic()),
    underline: Boolean(cell.isUnderline()),
  }
}

function colour(value: number, isRgb: boolean): string {
  return isRgb ? `#${value.toString(16).padStart(6, "0")}` : paletteColour(value)
}

/** The 256 indexed colours: 16 basic ones, a 6×6×6 cube and a grey ramp. */
export function paletteColour(index: number): string {
  const hex = (levels: number[]) => `#${levels.map((level) => level.toString(16).padStart(2, "0")).join("")}`
  if (index < 16) return hex([1, 2, 4].map((bit) => (index & bit ? 205 : 0) + (index < 8 ? 0 : 50)))
  if (index >= 232) return hex(Array(3).fill(8 + (index - 232) * 10))
  return hex([36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6).map((level) => level && 55 + level * 40))
}

/** A colour as a terminal reports it. */
export function asReport(hex: string): string {
  return `rgb:${[1, 3, 5].map((at) => hex.slice(at, at + 2).repeat(2)).join("/")}`
}
