import * as z from "zod/mini"
import { Context } from "../../core/context.ts"
import { callTitle } from "../../core/crop.ts"
import type { Entry } from "../../core/entry.ts"
import { excerpt } from "../../core/format.ts"
import { ofKind, type SessionEdit } from "../../core/ledger.ts"
import { blockSummary } from "../../core/pruning/blocks.ts"
import { findTag, parseTag } from "../../core/tags.ts"
import { entryText, resultText } from "../../core/transcript-text.ts"
import type { Tool, ToolCall } from "../ports.ts"
import type { Engine } from "./engine.ts"
import { taggedTranscript } from "./tagged.ts"

/** Under what the hosts let a tool return. */
const PAGE = { chars: 40_000, lines: 1800 }
const MOST_MATCHES = 10
const EXCERPT_CHARS = 200
const USAGE = 'Give one id, as in {"id":"m12"}, or words to search for, as in {"query":"timeout"}.'

const field = z.optional(
  z.nullable(
    z.pipe(
      z.union([z.string(), z.number()]),
      z.transform((value) => String(value).trim()),
    ),
  ),
)
const Input = z.object({ id: field, query: field })

export function recallTool(engine: Engine): Tool {
  return {
    name: "recall",
    description: "Read back what was trimmed or pruned. Give an id (m12, b2) for the original, or a query to find ids.",
    schema: { type: "object", properties: { id: { type: "string" }, query: { type: "string" } } },
    async run(input, call) {
      const { id, query } = Input.safeParse(input).data ?? {}
      if (!id && !query) throw new Error(USAGE)
      const { entries, ledger } = await taggedTranscript(engine, call.session)
      // Only the user's own crops apply here: all else is what recall is for.
      const byHand = ledger.edits.filter((held) => held.line.type === "crop.applied")
      const store = { open: new Context(entries, byHand), edits: ledger.edits }
      return id ? byId(store, id, call) : byQuery(store, query ?? "")
    },
  }
}

interface Recallable {
  readonly open: Context
  readonly edits: readonly SessionEdit[]
}

async function byId({ open, edits }: Recallable, id: string, call: ToolCall): Promise<string> {
  const [name = "", page = "1"] = id.split(":")
  const ref = parseTag(name)
  if (!ref) throw new Error(`"${excerpt(id, 40)}" is not an id. ${USAGE}`)
  const tag = `${ref.kind[0]}${ref.number}`
  const missing = new Error(
    `There is no ${tag} here. If OpenCode has compacted since, run the tool again or try a query.`,
  )

  if (ref.kind === "block") {
    const block = edits.filter(ofKind("range")).findLast(({ edit }) => edit.block === ref.number)?.edit
    if (!block) throw missing
    const span = open.places.spanOf(block)
    const keys = new Set(span ? open.window.slice(span.first, span.last + 1).map((entry) => entry.key) : [])
    const covered = open.sent.filter((entry) => keys.has(entry.key)).map(withReasoning)
    return pageOf([`Summary: ${blockSummary(block)}`, ...covered].join("\n\n"), tag, Number(page))
  }

  const found = findTag(open.window, ref.number)
  const entry = found && open.window[found.index]
  if (!found || !entry) throw missing
  if (open.layout.isHidden(found.index) || open.layout.stubs.has(found.call?.key ?? "")) {
    await call.permit("recall_cropped", found.call ? `${tag}: ${callTitle(found.call)}` : tag)
  }
  return pageOf(found.call ? resultText(found.call) : "text" in entry ? entry.text : "", tag, Number(page))
}

function withReasoning(entry: Entry): string {
  const reasoning = entry.kind === "step" ? entry.reasoning.trim() : ""
  return reasoning ? `Reasoning: ${reasoning}\n${entryText(entry)}` : entryText(entry)
}

function pageOf(text: string, tag: string, page: number): string {
  const pages: string[] = []
  for (let rest = text; rest !== ""; rest = rest.slice(pages.at(-1)?.length)) {
    const lines = rest.slice(0, PAGE.chars).split(/(?<=\n)/)
    pages.push(
      lines
        .slice(0, PAGE.lines)
        .join("")
        .replace(/(?<=.)[\ud800-\udbff]$/, ""),
    )
  }
  if (pages.length === 0) return `${tag} is empty.`
  const shown = pages[page - 1]
  if (shown === undefined) throw new Error(`${tag} has parts 1 to ${pages.length}. Ask for one as ${tag}:1.`)
  return page < pages.length
    ? `${shown}\n[Part ${page} of ${pages.length}. Recall ${tag}:${page + 1} for the next.]`
    : shown
}

function byQuery({ open, edits }: Recallable, query: string): string {
  const words = query.slice(0, EXCERPT_CHARS).toLowerCase().split(/\s+/)
  const blocks = edits.filter(ofKind("range")).filter(({ edit, active }) => active && edit.block)
  const blockAround = (entry: Entry) => {
    const index = open.places.indexOf(entry.key) ?? -1
    return blocks.find(({ edit }) => {
      const span = open.places.spanOf(edit)
      return span && span.first <= index && index <= span.last
    })?.edit.block
  }

  const matches: string[] = []
  const consider = (name: () => string | undefined, text: string) => {
    const lower = text.toLowerCase()
    const label = words.every((word) => lower.includes(word)) ? name() : undefined
    const start = label ? Math.max(0, lower.indexOf(words[0] ?? "") - EXCERPT_CHARS / 4) : 0
    if (label) matches.push(`${label}: ${excerpt(text.slice(start), EXCERPT_CHARS)}`)
  }
  const named = (tag: number | undefined, what: string) => () =>
    tag && tag > 0 ? `m${tag} (${what})` : `compacted, no id (${what})`
  for (const entry of open.sent) {
    if (entry.kind === "user") consider(named(entry.tag, "user"), entry.text)
    if (entry.kind !== "step") continue
    consider(() => {
      const block = blockAround(entry)
      return block ? `b${block} (your reply)` : undefined
    }, entry.text)
    for (const call of entry.calls) {
      const isOurs = call.tool === "recall" || call.tool === "prune"
      if (!isOurs && call.stub === undefined) consider(named(call.tag, call.tool), `${callTitle(call)}\n${call.output}`)
    }
  }
  for (const { edit } of blocks) consider(() => `b${edit.block} (summary)`, blockSummary(edit))

  if (matches.length === 0) return "Nothing matches. Every word must occur; try fewer."
  const more =
    matches.length > MOST_MATCHES
      ? [`${matches.length - MOST_MATCHES} older matches are left out. Add words to narrow it.`]
      : []
  return [...matches.slice(-MOST_MATCHES), ...more].join("\n")
}
