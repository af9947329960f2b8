import { Resvg } from "@resvg/resvg-js"
import type { Cell } from "../../harness/index.ts"

const FONT = { size: 15, families: "DejaVu Sans Mono, Menlo, Consolas, monospace" }
const CELL = { width: 9, height: 18, baseline: 14 }
const MARGIN = 10
const SCALE = 1.5

/** A terminal's screen as a PNG. Each character is placed in its cell, whatever font has its glyph. */
export function drawScreen(rows: readonly (readonly Cell[])[]): Uint8Array {
  const width = (rows[0]?.length ?? 0) * CELL.width + 2 * MARGIN
  const height = rows.length * CELL.height + 2 * MARGIN
  const each = (draw: (cell: Cell, x: number, y: number) => string) =>
    rows.flatMap((row, y) => row.map((cell, x) => draw(cell, MARGIN + x * CELL.width, MARGIN + y * CELL.height)))
  const svg = [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">`,
    `<rect width="100%" height="100%" rx="8" fill="${rows.at(-1)?.[0]?.bg}"/>`,
    `<g shape-rendering="crispEdges">${each(background).join("")}</g>`,
    `<g font-family="${FONT.families}" font-size="${FONT.size}" text-anchor="middle">${each(glyph).join("")}</g>`,
    "</svg>",
  ]
  return new Resvg(svg.join(""), { fitTo: { mode: "zoom", value: SCALE } }).render().asPng()
}

const background = (cell: Cell, x: number, y: number) =>
  `<rect x="${x}" y="${y}" width="${CELL.width}" height="${CELL.height}" fill="${cell.bg}"/>`

function glyph(cell: Cell, x: number, y: number): string {
  if (cell.width === 0 || cell.char === " ") return ""
  const attributes = [
    `x="${x + (cell.width * CELL.width) / 2}" y="${y + CELL.baseline}" fill="${cell.fg}"`,
    cell.bold && 'font-weight="bold"',
    cell.italic && 'font-style="italic"',
    cell.dim && 'opacity="0.6"',
    cell.underline && 'text-decoration="underline"',
  ]
  return `<text ${attributes.filter(Boolean).join(" ")}>${Bun.escapeHTML(cell.char)}</text>`
}
