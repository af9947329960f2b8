import { formatTokens, plural } from "../../core/index.ts"
import type { PageSession } from "./data.ts"
import { type Html, html } from "./html.ts"

const MOST_BARS = 240
const HEIGHT = 100

/** The size of each request. The drawing stretches to any width, so its words stand around it. */
export function chart(session: PageSession, linkTo: (turn: number) => string): Html | undefined {
  const { requests, budget } = session
  if (requests.length === 0) return undefined
  const each = Math.ceil(requests.length / MOST_BARS)
  const groups = Map.groupBy(requests, (_, place) => Math.floor(place / each))
  const bars = [...groups.values()].map((group) => group.reduce((a, b) => (b.tokens > a.tokens ? b : a)))
  const peak = Math.max(1, ...bars.map(({ tokens }) => tokens))
  const limits = [
    { name: "budget", tokens: budget.tokens },
    ...(budget.compactsAt ? [{ name: "compaction", tokens: budget.compactsAt }] : []),
  ]
  // A limit far above would flatten the bars.
  const drawn = limits.filter(({ tokens }) => tokens <= peak * 3)
  const top = Math.max(peak, ...drawn.map(({ tokens }) => tokens)) * 1.05
  const y = (tokens: number) => HEIGHT - (tokens / top) * HEIGHT
  const width = Math.max(bars.length, 24)
  const cuts = requests.flatMap(({ cut }, place) => (cut > 0 ? { cut, x: place / each } : []))
  const about = `${plural(requests.length, "request")}, the largest ${formatTokens(peak)} tokens`
  return html`<figure><svg viewBox="0 0 ${width} ${HEIGHT}" preserveAspectRatio="none" role="img" aria-label="${about}">${[
    bars.map(
      ({ tokens, turn }, place) =>
        html`<a href="${linkTo(turn)}" tabindex="-1"><rect x="${place + 0.08}" y="${y(tokens)}" width=".84" height="${HEIGHT - y(tokens)}"><title>Turn ${turn + 1}: ${formatTokens(tokens)}</title></rect></a>`,
    ),
    drawn.map(({ name, tokens }) => html`<path class="${name}" d="M0 ${y(tokens)}H${width}"/>`),
    cuts.map(
      ({ cut, x }) => html`<path class="cut" d="M${x} 0V${HEIGHT}"><title>Cut ~${formatTokens(cut)}</title></path>`,
    ),
  ]}</svg><figcaption><span>${about}</span>${limits.map(
    (limit) =>
      html`<span class="${drawn.includes(limit) && `key ${limit.name}`}">${limit.name} at ${formatTokens(limit.tokens)}</span>`,
  )}${cuts.length > 0 && html`<span class="key cut">${plural(cuts.length, "cut")}</span>`}</figcaption></figure>`
}
