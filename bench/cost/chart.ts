import { formatTokens } from "../../src/core/format.ts"
import { change } from "../table.ts"
import type { Replayed } from "./run.ts"

const [WIDTH, HEIGHT] = [760, 340]
const PLOT = { left: 52, right: 600, top: 44, bottom: 296 }
const GREY = "#57606a"
const LINES = [
  { side: "off", label: "plugin off", colour: "#8c959f" },
  { side: "on", label: "plugin on", colour: "#0969da" },
] as const

/** Round figures from zero to just past `most`. */
function ticks(most: number): number[] {
  const unit = 10 ** Math.floor(Math.log10(Math.max(1, most / 6)))
  const step = unit * ([1, 2, 5].find((times) => most / (unit * times) <= 6) ?? 10)
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, index) => index * step)
}

const text = (x: number, y: number, words: string, more = "") =>
  `<text x="${x.toFixed(0)}" y="${y.toFixed(0)}"${more}>${Bun.escapeHTML(words)}</text>`

/** An SVG of the size of each request of one session, without the plugin and with it. */
export function contextChart(session: Replayed): string {
  const { name, off, on } = session
  const across = ticks(Math.max(off.sizes.length, on.sizes.length))
  const up = ticks(Math.max(...off.sizes, ...on.sizes))
  const x = (request: number) => PLOT.left + (request / (across.at(-1) ?? 1)) * (PLOT.right - PLOT.left)
  const y = (tokens: number) => PLOT.bottom - (tokens / (up.at(-1) ?? 1)) * (PLOT.bottom - PLOT.top)

  const lines = LINES.flatMap(({ side, label, colour }, place) => {
    const { sizes, bill } = session[side]
    const points = sizes.map((size, index) => `${x(index + 1).toFixed(1)},${y(size).toFixed(1)}`).join(" ")
    const stroke = `fill="none" stroke="${colour}" stroke-width="2"`
    const row = PLOT.top + 10 + place * 44
    return [
      `<polyline points="${points}" ${stroke}/>`,
      `<path d="M${PLOT.right + 20} ${row - 4}h22" ${stroke}/>`,
      text(PLOT.right + 50, row, label),
      side === "off" ? "" : text(PLOT.right + 50, row + 16, `bill ${change(bill, off.bill)}`),
    ]
  })
  const title = `Tokens in each request of ${name}`
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${HEIGHT}" font-family="sans-serif" font-size="13" fill="${GREY}">`,
    `<title>${Bun.escapeHTML(title)}</title>`,
    `<rect width="${WIDTH}" height="${HEIGHT}" fill="#fff"/>`,
    text(PLOT.left, 24, title, ' font-size="15" fill="#1f2328"'),
    ...up.map((tokens) => `<path d="M${PLOT.left} ${y(tokens).toFixed(1)}H${PLOT.right}" stroke="#e1e4e8"/>`),
    ...up.map((tokens) => text(PLOT.left - 8, y(tokens) + 4, formatTokens(tokens), ' text-anchor="end"')),
    ...across.map((request) => text(x(request), PLOT.bottom + 18, String(request), ' text-anchor="middle"')),
    text((PLOT.left + PLOT.right) / 2, HEIGHT - 8, "request", ' text-anchor="middle"'),
    ...lines.filter(Boolean),
    "</svg>\n",
  ].join("\n")
}
