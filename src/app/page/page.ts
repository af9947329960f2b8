import { createHash } from "node:crypto"
import { dotted, excerpt, formatMinute, formatMoney, formatTokens, plural } from "../../core/index.ts"
import { chart } from "./chart.ts"
import type { PageData, PageSession } from "./data.ts"
import { Html, html } from "./html.ts"
import { STYLE } from "./style.ts"
import { diffOf, prose, sizeOf, turnOf } from "./turns.ts"

/** A host may serve the page on its own origin, where a script would have the user's rights. */
const POLICY = `default-src 'none'; style-src 'sha256-${createHash("sha256").update(STYLE).digest("base64")}'; base-uri 'none'; form-action 'none'`

const MOST_CONSUMERS = 8
const MOST_FOLDED = 20

/** The whole tree as one file: an outline of its branches, then each branch with its own turns. */
export function renderPage({ sessions, exportedAt, includesCropped, missing }: PageData): string {
  const title = sessions[0]?.name ?? ""
  const turns = sessions.reduce((sum, session) => sum + session.turns.length, 0)
  const cost = sessions.reduce((sum, session) => sum + session.cost, 0)
  const facts = dotted(
    sessions.length > 1 && plural(sessions.length - 1, "branch", "branches"),
    plural(turns, "turn"),
    cost > 0 && formatMoney(cost),
    `exported ${formatMinute(exportedAt)}`,
  )
  const warnings = [
    ...(includesCropped ? ["This page includes cropped text."] : []),
    ...missing.map((gap) => `Missing from ${gap}`),
  ]
  return html`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${new Html(POLICY)}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title><style>${new Html(STYLE)}</style></head>
<body><header><h1><bdi>${title}</bdi></h1><p class="muted">${facts}</p>
${warnings.length > 0 && html`<div class="warning">${warnings.map((warning) => html`<p>${warning}</p>`)}</div>`}
${sessions.length > 1 && html`<nav aria-label="Branches">${outline(sessions, undefined)}</nav>`}</header>
<main>${sessions.map((session) => sectionOf(session, sessions))}</main></body></html>
`.markup
}

const linkTo = ({ id, name, branch }: PageSession) => html`<a href="#${id}">${branch && "⎇ "}<bdi>${name}</bdi></a>`

const stateOf = ({ isDeleted, standing, branch, turns, cost, isCurrent }: PageSession): string =>
  dotted(
    isDeleted ? "deleted" : standing,
    branch?.model?.id,
    plural(turns.length, "turn"),
    cost > 0 && formatMoney(cost),
    isCurrent && "exported from here",
  )

function outline(sessions: readonly PageSession[], parent: string | undefined): Html | false {
  const items = sessions
    .filter(({ branch }) => branch?.parent === parent)
    .map((one) => html`<li>${linkTo(one)} <small>${stateOf(one)}</small>${outline(sessions, one.id)}</li>`)
  return items.length > 0 && html`<ul>${items}</ul>`
}

function sectionOf(session: PageSession, sessions: readonly PageSession[]): Html {
  const { id, name, branch, turns, notes, forks, consumers, diff } = session
  const turnId = (turn: number) => `${id}-${turn + 1}`
  const parent = sessions.find((one) => one.id === branch?.parent)
  const forkedAt = (parent?.forks.find((fork) => fork.session === id)?.turn ?? -1) + 1
  const notesAt = Map.groupBy(notes, ({ turn }) => turn)
  const after = (turn: number) => [
    (notesAt.get(turn) ?? []).map(noteOf),
    forks
      .flatMap((fork) => (fork.turn === turn && sessions.find((one) => one.id === fork.session)) || [])
      .map((child) => html`<p class="fork">${linkTo(child)} <small>${stateOf(child)}</small></p>`),
  ]
  const requests = chart(session, (turn) => `#${turnId(turn)}`)
  return html`<section id="${id}">${[
    sessions.length > 1 &&
      html`<h2>${branch && "⎇ "}<bdi>${name}</bdi></h2><p class="muted">${stateOf(session)}${parent && html` · from ${linkTo(parent)}${forkedAt > 0 && html`, <a href="#${parent.id}-${forkedAt}">turn ${forkedAt}</a>`}`}</p>`,
    branch?.note && html`<div class="note">${prose(branch.note)}</div>`,
    requests && html`<h3>Context over time</h3>${requests}`,
    turns.length > 0 && consumersOf(consumers),
    diff && html`<h3>Changed: ${sizeOf(diff)}</h3>${diffOf(diff)}`,
    turns.length > 0 && html`<h3>Turns</h3>`,
    after(-1),
    turns.map((turn, place) => [turnOf(turn, place, turnId(place)), after(place)]),
  ]}</section>\n`
}

function noteOf({ kind, text }: PageSession["notes"][number]): Html {
  const [title = "", ...body] = text.split("\n")
  const isCut = excerpt(title, 160) !== title.trim()
  const rest = prose(isCut ? text : body.join("\n"))
  return html`<details class="note"${kind === "record" && html` open`}><summary><bdi>${excerpt(title, 160)}</bdi></summary>${rest}</details>`
}

function consumersOf({ tokens: total, sources, files, items }: PageSession["consumers"]): Html {
  const table = (rows: readonly { name: string; tokens: number }[]) =>
    html`<table>${rows.map(
      ({ name, tokens }) =>
        html`<tr><td><bdi>${name}</bdi></td><td>${formatTokens(tokens)}</td><td><svg aria-hidden="true"><rect width="${(tokens / (total || 1)) * 100}%" height="100%"/></svg></td></tr>`,
    )}</table>`
  const folded = (title: string, rows: Parameters<typeof table>[0]) =>
    rows.length > 0 &&
    html`<details><summary class="muted">${title}</summary>${table(rows.slice(0, MOST_FOLDED))}</details>`
  const rest = sources.slice(MOST_CONSUMERS)
  return html`<h3>Next request: ~${formatTokens(total)} tokens</h3>${[
    table(sources.slice(0, MOST_CONSUMERS)),
    folded("Smaller sources", rest),
    folded("Largest files", files),
    folded("Largest items", items),
  ]}`
}
