import { mainArgument, projectPath } from "../../core/call.ts"
import type { Context } from "../../core/context.ts"
import { editCount } from "../../core/describe.ts"
import { isByRule, totalFreed } from "../../core/edit.ts"
import { type Entry, mediaIn } from "../../core/entry.ts"
import { argumentExcerpt, excerpt, formatMoney, formatTokens, plural } from "../../core/format.ts"
import type { Scene } from "../../core/scene.ts"
import type { BranchStatus } from "../../core/tree.ts"
import { derived } from "../model/derived.ts"
import { ownSize } from "../model/digest.ts"
import { nameOf, ownSpend } from "../model/family.ts"
import { type BranchRow, type CallRow, type EditRow, type Item, type MessageRow, textOf } from "../model/row.ts"
import { standIn, standingOf } from "../model/standing.ts"
import { dotted, type Line, line, muted, type Role, type Span, span } from "../text/line.ts"

/** What a row says, before it is given its gutter and columns. */
export interface RowText {
  readonly glyph: Span
  readonly words: Line
  /** For rows whose figure is not a message's tokens. */
  readonly figure?: string
}

export interface Look {
  readonly scene: Scene
  readonly asSent: boolean
  /** No preview needs to be longer. */
  readonly width: number
}

const withoutHeadings = (text: string) => text.replace(/^#+ .*/gm, "")

const gistOf = (entry: Entry) =>
  entry.kind === "compaction" ? withoutHeadings(entry.summary.slice(0, 4000)) : textOf(entry)

export function messageText({ row, strand }: Item<MessageRow>, { asSent, width }: Look): RowText {
  const { entry } = row
  const standing = standingOf(strand.context, row)
  const isRead = standing.state === "whole" && strand.side === "path"
  const text = excerpt((asSent ? standIn(row, standing) : undefined) ?? gistOf(entry), width)
  const words = (prefix?: string | false, style?: Span["style"]) =>
    line(prefix && muted(`${prefix} `), span(text, isRead ? "text" : "muted", isRead ? style : undefined))

  const images = entry.kind === "user" ? mediaIn(entry).length : 0
  if (entry.kind === "user")
    return entry.author !== "user"
      ? { glyph: muted("●"), words: [muted(text)] }
      : { glyph: span("●", "success"), words: words(images > 0 && `[${plural(images, "image")}]`, "bold") }
  if (entry.kind === "compaction")
    return { glyph: span("≡", "info"), words: words(entry.done ? "compaction ·" : "compaction, not finished") }
  if (entry.kind !== "step") return { glyph: muted("›"), words: [muted(text)], figure: "" }
  const isThought = !entry.text.trim() && !entry.error && entry.reasoning !== ""
  const state = { running: text ? "" : "…", aborted: "(stopped)", failed: "", done: "" }[entry.status]
  if (isThought) return { glyph: span("○", "info"), words: [muted(`thinking: ${text}`)] }
  const stand = !text && !state && entry.calls.length > 0 && plural(entry.calls.length, "call")
  return { glyph: span("○", entry.status === "failed" ? "error" : "secondary"), words: words(state || stand) }
}

export function callText({ row, strand }: Item<CallRow>, { scene, asSent, width }: Look): RowText {
  const { call } = row
  const standing = standingOf(strand.context, row)
  const isRead = standing.state === "whole" && strand.side === "path"
  const main = mainArgument(call)
  const argument = argumentExcerpt(
    main.startsWith(scene.directory) ? projectPath(main, scene.directory) : main,
    Math.max(24, Math.floor(width / 2)),
  )
  const result = (asSent ? standIn(row, standing) : undefined) ?? gist(call.output, scene.directory)
  const spend = call.child !== undefined && scene.transcripts.has(call.child) && ownSpend(scene, call.child)
  return {
    glyph: span("⚙", call.status === "error" ? "error" : "warning"),
    words: line(
      span(`${call.tool} ${argument}`.trim(), isRead ? "text" : "muted"),
      spend && muted(` · ${formatMoney(spend)}`),
      call.status === "running" ? muted(" …") : result && muted(` → ${excerpt(result, width)}`),
    ),
  }
}

/** The start of a result, without the project's folder and what the hosts' `read` wraps around a file. */
const gist = (output: string, directory: string): string =>
  output
    .slice(0, 2000)
    .replaceAll(directory.length > 1 ? `${directory}/` : "", "")
    .replace(/^(?:<path>.*\n<type>.*\n<\w+>|<file>|Read file .*, lines \d+-\d+)\n/, "")
    .replace(/^\d+[:|] /gm, "")

const NOTE_GLYPHS: Record<string, Span> = { record: span("◆", "primary"), summary: span("◇", "primary") }

/** A trim can hold thousands of edits, and its row is drawn at every move. */
const totalsOf = derived((batch: EditRow["edits"]) => {
  const edits = batch.map((held) => held.edit)
  return { freed: totalFreed(edits), count: editCount(edits, "block") }
})

/** Why an edit does nothing now, if it does not. */
function lapseOf({ held, edits }: EditRow, { places }: Context): string | undefined {
  if (!held.active) return "undone"
  return edits.some((one) => places.reaches(one)) ? undefined : "no longer applies"
}

export function editText({ row, strand }: Item<EditRow>, { width }: Look): RowText {
  const { edit, line: made } = row.held
  const { freed, count } = totalsOf(row.edits)
  const lapse = lapseOf(row, strand.context)
  const words = (title: string, detail = "") => {
    const remark = lapse ?? excerpt(detail, width)
    const isRead = !lapse && strand.side === "path"
    return line(span(excerpt(title, width), isRead ? "text" : "muted"), remark && muted(` · ${remark}`))
  }
  const figure = formatTokens(-freed).replace("-", "−")

  const [first = "", ...rest] = (edit.text ?? "").slice(0, 4000).split("\n")
  if (edit.kind === "stub" || edit.kind === "pin" || isByRule(edit)) {
    const what = made.type === "trim.applied" ? "trimmed" : "duplicates and old errors:"
    return { glyph: span("✂", "info"), words: words(`${what} ${count}`), figure }
  }
  if (edit.kind === "range") {
    const title = edit.block ? `b${edit.block} pruned: ${edit.topic}` : "summary of a range"
    return {
      glyph: edit.block ? span("■", "info") : span("◆", "primary"),
      words: words(title, withoutHeadings(rest.join("\n"))),
      figure,
    }
  }
  // A record's second line is its date and model, and then come headings.
  const lead = rest.slice(edit.cause === "record" ? 1 : 0).find((text) => /^[^#\s]/.test(text))
  const title = edit.cause === "summary" ? "summary of another branch" : first.replace(/^[◆◇] /, "")
  return { glyph: NOTE_GLYPHS[edit.cause] ?? muted("◇"), words: words(title, lead), figure }
}

const STATUS_ROLES: Record<BranchStatus, Role> = {
  open: "primary",
  squashed: "success",
  discarded: "error",
  rejected: "error",
  abandoned: "muted",
}

export function branchText({ row: { limb } }: Item<BranchRow>, { scene }: Look): RowText {
  const { session, branch, deleted } = limb
  const transcript = branch && scene.transcripts.get(session)
  const size = transcript && ownSize(transcript, limb.from)
  const spend = ownSpend(scene, session)
  const facts = dotted(
    deleted ? "deleted" : (branch?.status ?? "trunk"),
    size && plural(size.turns, "turn"),
    spend > 0 && formatMoney(spend),
    branch?.model?.id,
    branch?.note && `"${excerpt(branch.note, 160)}"`,
  )
  return {
    glyph: span("⎇", deleted ? "muted" : STATUS_ROLES[branch?.status ?? "open"]),
    words: line(
      span(excerpt(nameOf(scene, session), 60), deleted ? "muted" : "text", "bold"),
      session === scene.current && [span(" ←", "primary"), span(" here")],
      muted(`  ${facts}`),
    ),
    figure: size ? formatTokens(size.tokens) : "",
  }
}
