import * as z from "zod/mini"
import {
  bodyOf,
  type Call,
  callTitle,
  currentVersions,
  type Entry,
  entryText,
  excerpt,
  findTag,
  isPurge,
  mediaIn,
  ofKind,
  orderOf,
  Projection,
  parseTag,
  promptText,
  type RangeEdit,
  recordsIn,
  resultText,
  type SessionEdit,
  WindowIndex,
  withoutParts,
} from "../../core/index.ts"
import type { ServerDeps } from "../app.ts"
import type { Tool, ToolCall, ToolResult } from "../ports.ts"

const PAGE = { bytes: 40_000, lines: 1800 }
/** Of the host's own limit, for the line that names the next page. */
const FOOTER = { bytes: 100, lines: 2 }
const MOST_MATCHES = 10
const EXCERPT_CHARS = 200
const LONG_INPUT = 200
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

export function recallTool(deps: ServerDeps): Tool {
  return {
    name: "recall",
    description: "Read back what was trimmed or pruned, by its id (m12, b2). A query finds ids.",
    schema: { type: "object", properties: { id: { type: "string" }, query: { type: "string" } } },
    async run(input, call) {
      const { id, query } = Input.safeParse(input).data ?? {}
      if (!id && !query) throw new Error(USAGE)
      const { entries, journal } = await deps.history.whole(call.session)
      // Only the user's own crops apply here: all else is what recall is for.
      const byHand = journal.edits.filter((applied) => applied.line.type === "crop.applied")
      const store = { open: new Projection(entries, within(entries, byHand)), edits: journal.edits }
      return id ? byId(store, id, call) : { text: byQuery(store, query ?? "") }
    },
  }
}

/** The archive lacks an end of a dropped run that was pinned, and the crop has to hold for the rest all the same. */
function within(entries: readonly Entry[], crops: readonly SessionEdit[]): SessionEdit[] {
  const windowIndex = new WindowIndex(entries)
  return crops.map((applied) => {
    const { edit } = applied
    if (edit.kind !== "range" || windowIndex.spanOf(edit)) return applied
    const covered = entries.filter(coveredBy({ windowIndex }, edit))
    return { ...applied, edit: { ...edit, from: covered[0]?.key ?? edit.from, to: covered.at(-1)?.key ?? edit.to } }
  })
}

/** The crops that took all of a block, whose text repeats words of what they hide. That of dropped steps is among them. */
function cropsOver(open: Projection, block: RangeEdit): SessionEdit[] {
  const covered = open.window.filter(coveredBy(open, block))
  const [first = -1, last = -1] = [covered[0], covered.at(-1)].map((entry) =>
    open.windowIndex.indexOf(entry?.key ?? null),
  )
  return open.resolved.ranges.flatMap((crop) => (crop.first <= first && last <= crop.last ? crop.applied : []))
}

interface Recallable {
  readonly open: Projection
  readonly edits: readonly SessionEdit[]
}

async function byId(store: Recallable, id: string, call: ToolCall): Promise<ToolResult> {
  const [typed = "", page = "1"] = id.split(":")
  const { name, text, media } = await original(store, typed, call)
  return { text: pageOf(text, name, Number(page), call.outputLimit), media: Number(page) === 1 ? media : [] }
}

async function original(
  { open, edits }: Recallable,
  id: string,
  call: ToolCall,
): Promise<ToolResult & { name: string }> {
  const record = recordsIn(edits)[Number(/^\W*r(\d+)\W*$/i.exec(id)?.[1]) - 1]
  if (record?.active) return { name: id.replace(/\W/g, ""), text: record.edit.text ?? "" }
  const ref = parseTag(id)
  if (!ref) throw new Error(`"${excerpt(id, 40)}" is not an id. ${USAGE}`)
  const name = `${ref.kind[0]}${ref.number}`
  const missing = new Error(
    `There is no ${name} here. If OpenCode has compacted since, run the tool again or try a query.`,
  )

  if (ref.kind === "block") {
    const found = currentVersions(edits)
      .filter(ofKind("range"))
      .findLast(({ edit }) => edit.block === ref.number)
    if (!found) throw missing
    const block = found.edit
    const crops = cropsOver(open, block)
    const isCropped = crops.length > 0
    if (isCropped) await call.permit("recall_cropped", name)
    const others = open.edits.filter((applied) => !crops.includes(applied))
    const covered = (isCropped ? new Projection(open.window, others) : open).sent.filter(coveredBy(open, block))
    const media = covered.flatMap((entry) => {
      if (entry.kind === "user") return mediaIn(entry)
      return entry.kind === "step" ? entry.calls.filter(({ stub }) => stub === undefined).flatMap(mediaIn) : []
    })
    return { name, text: [`Summary: ${bodyOf(block)}`, ...covered.map(withReasoning)].join("\n\n"), media }
  }

  const found = findTag(open.window, ref.number)
  const entry = found && open.window[found.index]
  if (!found || !entry) throw missing
  const crop = open.resolved.stubs.get(found.call?.key ?? "")?.line
  if (isPurge(crop)) throw new Error(`The user has erased ${name}.`)
  const hasCroppedPart = entry.kind === "user" && withoutParts(entry, open.resolved.parts) !== entry
  if (crop || hasCroppedPart || open.resolved.isHidden(found.index)) {
    await call.permit("recall_cropped", found.call ? `${name}: ${callTitle(found.call)}` : name)
  }
  if (found.call) return { name, text: recalledText(found.call), media: mediaIn(found.call) }
  return entry.kind === "user" ? { name, text: promptText(entry), media: mediaIn(entry) } : { name, text: "" }
}

/** What an edit, a script or an MCP tool wrote is in its input, of which a trimmed block lists only the start. */
function recalledText(call: Call): string {
  const mayWrite = call.script || call.effect === "run" || call.effect === "other" || call.effect === "todo"
  const isLong = mayWrite && JSON.stringify(call.input ?? "").length > LONG_INPUT
  if (call.effect !== "write" && !isLong) return resultText(call)
  const fields = Object.entries(Object(call.input)).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  )
  return [`Call: ${call.tool}`, ...fields, `Result: ${resultText(call)}`].join("\n")
}

/** The archive lacks an end of a block that stayed in place, and then only the times can tell. */
function coveredBy({ windowIndex }: Pick<Projection, "windowIndex">, block: RangeEdit): (entry: Entry) => boolean {
  const span = windowIndex.spanOf(block)
  const placeOf = (key: string) => (span ? (windowIndex.indexOf(key) ?? -1) : orderOf(key))
  const [first, last] = span ? [span.first, span.last] : [orderOf(block.from), orderOf(block.to)]
  return (entry) =>
    (entry.kind === "user" || entry.kind === "step") && first <= placeOf(entry.key) && placeOf(entry.key) <= last
}

function withReasoning(entry: Entry): string {
  const reasoning = entry.kind === "step" ? entry.reasoning.trim() : ""
  return reasoning ? `Reasoning: ${reasoning}\n${entryText(entry)}` : entryText(entry)
}

function pageOf(text: string, tag: string, page: number, limit: ToolCall["outputLimit"]): string {
  const most = (unit: "bytes" | "lines") =>
    Math.min(PAGE[unit], (limit?.[unit] ?? Number.POSITIVE_INFINITY) - FOOTER[unit])
  const room = new Uint8Array(Math.max(4, most("bytes")))
  const pages: string[] = []
  for (let rest = text; rest !== ""; rest = rest.slice(pages.at(-1)?.length)) {
    const lines = rest.slice(0, new TextEncoder().encodeInto(rest, room).read).split(/(?<=\n)/)
    pages.push(lines.slice(0, Math.max(1, most("lines"))).join(""))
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
  const blockAround = (entry: Entry) => blocks.find(({ edit }) => coveredBy(open, edit)(entry))?.edit.block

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
    if (entry.kind === "user") consider(named(entry.tag, entry.author), promptText(entry))
    if (entry.kind !== "step") continue
    consider(() => {
      const block = blockAround(entry)
      return block ? `b${block} (your reply)` : undefined
    }, entry.text)
    for (const call of entry.calls) {
      if (call.effect === "context" || call.stub !== undefined) continue
      consider(named(call.tag, call.tool), `${callTitle(call)}\n${recalledText(call)}`)
    }
  }
  for (const { edit } of blocks)
    consider(() => (cropsOver(open, edit).length > 0 ? undefined : `b${edit.block} (summary)`), bodyOf(edit))

  if (matches.length === 0) return "Nothing matches. Every word must occur; try fewer."
  const more =
    matches.length > MOST_MATCHES
      ? [`${matches.length - MOST_MATCHES} older matches are left out. Add words to narrow it.`]
      : []
  return [...matches.slice(-MOST_MATCHES), ...more].join("\n")
}
