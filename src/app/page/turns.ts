import {
  dotted,
  fileLine,
  formatMinute,
  formatMoney,
  formatTokens,
  lineCounts,
  listSome,
  plural,
} from "../../core/index.ts"
import type { PageMessage, PageTurn } from "./data.ts"
import type { PageDiff } from "./diffs.ts"
import { type Html, html } from "./html.ts"

type Step = Extract<PageMessage, { kind: "step" }>
type PageCall = Step["calls"][number]

const AUTHORS = { user: "You", tool: "Command output", subagent: "Subagent", host: "OpenCode", plugin: "A plugin" }
const MOST_FILES = 50
const HIDDEN = html` <mark>hidden from the model</mark>`

export const prose = (text: string): Html | false => text.trim() !== "" && html`<div class="text">${text.trim()}</div>`

/** A parser drops the line break that opens a `pre`, so one is given for it to drop. */
const block = (text: string | undefined) => text && html`<pre>\n${text}</pre>`

/** Closed until it is clicked, or until a link leads to `id`. */
export function turnOf(turn: PageTurn, place: number, id: string): Html {
  const { kind, at, prompt, tokens, cost, labels, files, diff, messages } = turn
  const calls = messages.flatMap((message) => (message.kind === "step" ? message.calls : []))
  const crops = calls.filter((call) => call.isCropped).length
  const facts = dotted(
    `#${place + 1}`,
    formatMinute(at),
    `~${formatTokens(tokens)}`,
    cost > 0 && formatMoney(cost),
    calls.length > 0 && plural(calls.length, "call"),
    diff ? sizeOf(diff) : files.length > 0 && `${plural(files.length, "file")} changed`,
    crops > 0 && `${crops} cropped`,
  )
  const title = kind === "compaction" ? "Compaction" : (prompt ?? "Continued") || "No text"
  const marks = labels.map((label) => html` <mark><bdi>${label}</bdi></mark>`)
  const shown = messages.filter(({ kind }, place) => kind !== "cropped" || messages[place - 1]?.kind !== kind)
  return html`<details class="turn"><summary><bdi>${title}</bdi>${marks}<small>${facts}</small></summary><div id="${id}">${[
    shown.map(messageOf),
    diff
      ? html`<h4>Files changed</h4>${diffOf(diff)}`
      : files.length > 0 && html`<p class="muted">Changed: <bdi>${listSome(files, MOST_FILES)}</bdi></p>`,
  ]}</div></details>\n`
}

export const sizeOf = ({ files }: PageDiff): string => `${plural(files.length, "file")} ${lineCounts(files)}`

export const diffOf = ({ uncertain, files }: PageDiff): Html =>
  html`${[
    uncertain &&
      html`<p class="muted">Other work ran in this folder meanwhile, so some of this may not belong here.</p>`,
    files.map((file) => {
      const name = html`<code><bdi>${fileLine(file)}</bdi></code>`
      if (file.text)
        return html`<details><summary>${name}</summary><pre>${file.text.split(/(?<=\n)/).map(diffLine)}</pre></details>`
      const why = file.untracked ? "not tracked, so by name only" : file.tooLong && "too long to show"
      return html`<p class="file">${name} <small>${why}</small></p>`
    }),
  ]}`

function diffLine(line: string): Html | string {
  if (line.startsWith("+")) return html`<ins>${line}</ins>`
  if (line.startsWith("-")) return html`<del>${line}</del>`
  return line.startsWith("@@") ? html`<span class="hunk">${line}</span>` : line
}

function messageOf(message: PageMessage): Html {
  switch (message.kind) {
    case "cropped":
      return html`<p class="muted">Cropped, and left out of this page.</p>`
    case "instructions":
      return html`<p class="muted">Instructions from OpenCode, left out of this page.</p>`
    case "compaction":
      return html`${prose(message.text) || html`<p class="muted">${message.isDone ? "The provider keeps this summary." : "It did not finish."}</p>`}`
    case "user":
      return html`<div class="said"><small>${AUTHORS[message.author]}</small>${message.isHidden && HIDDEN}${prose(message.text)}${message.attachments.map(attachmentOf)}</div>`
    case "step":
      return stepOf(message)
  }
}

const stepOf = ({ text, reasoning, calls, error, isHidden }: Step): Html =>
  html`${[
    reasoning.trim() && html`<details><summary class="muted">Thinking</summary>${prose(reasoning)}</details>`,
    prose(text),
    isHidden && calls.length === 0 && HIDDEN,
    calls.map((call) => callOf(call, isHidden)),
    error && html`<p class="error"><bdi>${error}</bdi></p>`,
  ]}`

function callOf(call: PageCall, isStepHidden: boolean): Html {
  const { tool, argument, input, output, status, tokens, isCropped, isHidden, attachments } = call
  const state = isCropped ? html` <mark>cropped</mark>` : (isHidden || isStepHidden) && HIDDEN
  const size = dotted(status === "error" && "failed", status === "running" && "running", `~${formatTokens(tokens)}`)
  return html`<details><summary><code class="${status}"><b>${tool}</b> <bdi>${argument}</bdi></code> <small>${size}</small>${state}</summary>${block(inputText(input))}${block(output)}${attachments.map(attachmentOf)}</details>`
}

/** A field to a line, and text as it is, since JSON would put a whole file on one line. */
function inputText(input: unknown): string | undefined {
  if (typeof input !== "object" || input === null) return JSON.stringify(input)
  const shown = (value: unknown) => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""))
  return Object.entries(input)
    .map(([name, value]) => `${name}:${shown(value).includes("\n") ? "\n" : " "}${shown(value)}`)
    .join("\n")
}

const attachmentOf = ({ name, text }: PageCall["attachments"][number]): Html =>
  text === undefined
    ? html`<p class="muted">Attached: <bdi>${name}</bdi></p>`
    : html`<details><summary class="muted">Attached: <bdi>${name}</bdi></summary>${block(text)}</details>`
