import { type Band, formatTokens, type Gauge } from "../../core/index.ts"
import { firstThatFits, type Line, line, muted, type Role, span } from "./line.ts"

const BAND_ROLES: Record<Band, Role> = { low: "success", healthy: "success", filling: "warning", red: "error" }

/** Without a known window, the bar is full where the red band starts. */
const UNKNOWN_FULL = 64_000
const NAMED_TREND = 5
const NEAR_BUDGET = 0.8

/** Filled cells are dim as far as the prompt was cached, and in the band's colour from there. */
function gaugeBar({ tokens, window, band, cached = 0 }: Gauge, cells: number): Line {
  const filled = Math.min(cells, Math.ceil((tokens / (window || UNKNOWN_FULL)) * cells))
  // One cell always shows the band.
  const dim = Math.max(0, Math.min(filled - 1, Math.round(filled * cached)))
  return [
    muted("▓".repeat(dim)),
    span("▓".repeat(filled - dim), BAND_ROLES[band]),
    span("░".repeat(cells - filled), "border"),
  ]
}

const gaugeFigure = ({ tokens, estimated, window }: Gauge): string =>
  `${estimated ? "~" : ""}${formatTokens(tokens)}${window ? `/${formatTokens(window)}` : ""}`

/** `ctx ▓▓░░░ ~46k/200k · filling · budget 100k · 95% cached ▲ +24% (bash)`, or as much of it as fits. The same on every surface. */
export function gaugeLine(gauge: Gauge, width: number): Line {
  const { band, cached, trend, budget, tokens } = gauge
  const figure = span(gaugeFigure(gauge))
  const core = line(muted("ctx "), gaugeBar(gauge, 5), span(" "), figure)
  const isOver = budget !== undefined && tokens >= budget
  const limit = line(
    budget !== undefined && [
      muted(" · "),
      span(`${isOver ? "over " : ""}budget ${formatTokens(budget)}`, isOver ? "text" : "muted"),
    ],
  )
  const plain = line(core, muted(" · "), span(band))
  const banded = line(plain, limit)
  const share = line(cached !== undefined && muted(` · ${Math.floor(cached * 100)}% cached`))
  const arrow = line(trend && span(" ▲", BAND_ROLES[band]))
  const rise = line(
    trend &&
      trend.points >= NAMED_TREND &&
      muted(` +${Math.round(trend.points)}%${trend.source ? ` (${trend.source})` : ""}`),
  )
  // Where only one fits, a trim that may come matters more than a band that sounds calm.
  const isNear = budget !== undefined && tokens >= budget * NEAR_BUDGET && band !== "red"
  const narrow = isNear ? [line(core, limit), line(muted("ctx "), figure, limit)] : [line(plain, arrow), plain]
  const forms = [
    line(banded, share, arrow, rise),
    line(banded, share, arrow),
    line(banded, arrow),
    banded,
    ...narrow,
    core,
  ]
  return firstThatFits([...forms, [muted("ctx "), figure]], width)
}
