import {
  argumentExcerpt,
  type BranchStatus,
  bodyOf,
  dotted,
  type Entry,
  editCount,
  excerpt,
  formatMoney,
  formatTokens,
  isByRule,
  mainArgument,
  mediaIn,
  memoized,
  partText,
  partTitle,
  pasteOf,
  plural,
  projectPath,
  type RunState,
  runState,
  type TreeSnapshot,
  totalFreed,
} from "../../core/index.ts"
import { ownSize, stateOf } from "../outline/branch-nodes.ts"
import {
  type BranchRow,
  type CallRow,
  type EditRow,
  type Item,
  type MessageRow,
  type PartRow,
  textOf,
} from "../outline/row.ts"
import { sessionIn, subagentSpend } from "../outline/sessions.ts"
import { standIn, visibilityOf } from "../outline/visibility.ts"
import { type Line, line, muted, type Role, type Span, span } from "./line.ts"

/** What a row says, before it is given its gutter and columns. */
export interface RowText {
  readonly glyph: Span
  readonly words: Line
  /** For rows whose figure is not a message's tokens. */
  readonly figure?: string
}

export interface Look {
  readonly snapshot: TreeSnapshot
  readonly asSent: boolean
  /** No preview needs to be longer. */
  readonly width: number
}

const withoutHeadings = (text: string) => text.replace(/^#+ .*/gm, "")

const gistOf = (entry: Entry) =>
  entry.kind === "compaction" ? withoutHeadings(entry.summary.slice(0, 4000)) : textOf(entry)

export function messageText({ row, scope }: Item<MessageRow>, { asSent, width }: Look): RowText {
  const { entry } = row
  const visibility = visibilityOf(scope.session, row)
  const isRead = visibility.state === "whole" && scope.side === "path"
  const text = excerpt((asSent ? standIn(row, visibility) : undefined) ?? gistOf(entry), width)
  const words = (prefix?: string | false, style?: Span["style"]) =>
    line(prefix && muted(`${prefix} `), span(text, isRead ? "text" : "muted", isRead ? style : undefined))

  const images = entry.kind === "user" ? mediaIn(entry).length : 0
  if (entry.kind === "user" && entry.command && !asSent)
    return {
      glyph: span("⚙", "warning"),
      words: [
        span(`!${excerpt(entry.command, width)}`, isRead ? "text" : "muted"),
        muted(` → ${excerpt(outputOf(entry.text, entry.command), width)}`),
      ],
    }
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

/** Without the command, and the tag that V2 wraps around it. */
function outputOf(text: string, command: string): string {
  const opening = `${command}">\n`
  const at = text.indexOf(opening)
  return at < 0 ? text.slice(command.length) : text.slice(at + opening.length, text.lastIndexOf("</shell>"))
}

export function partRowText({ row, scope }: Item<PartRow>, { asSent, width }: Look): RowText {
  const visibility = visibilityOf(scope.session, row)
  const isRead = visibility.state === "whole" && scope.side === "path"
  const of = visibility.by?.edit.kind === "part" ? visibility.by.edit.of : undefined
  const part = typeof of === "object" ? pasteOf(row.entry, of) : row.part
  const text = (asSent ? standIn(row, visibility) : undefined) ?? partText(part)
  return {
    glyph: span("▤", "success"),
    words: [span(partTitle(part), isRead ? "text" : "muted"), muted(` → ${excerpt(text, width)}`)],
  }
}

export function callText({ row, scope }: Item<CallRow>, { snapshot, asSent, width }: Look): RowText {
  const { call } = row
  const visibility = visibilityOf(scope.session, row)
  const isRead = visibility.state === "whole" && scope.side === "path"
  const main = mainArgument(call)
  const argument = argumentExcerpt(
    main.startsWith(snapshot.directory) ? projectPath(main, snapshot.directory) : main,
    Math.max(24, Math.floor(width / 2)),
  )
  const result = (asSent ? standIn(row, visibility) : undefined) ?? gist(call.output, snapshot.directory)
  const spend = subagentSpend(snapshot, call)
  return {
    glyph: span("⚙", call.status === "error" ? "error" : "warning"),
    words: line(
      span(`${call.tool} ${argument}`.trim(), isRead ? "text" : "muted"),
      spend && muted(` · ${formatMoney(spend)}`),
      call.status === "running" ? muted(" …") : result && muted(` → ${excerpt(result, width)}`),
    ),
  }
}

/** Whole lines: a file's path and type, a tag that opens or closes a result, and notes on how to read on. */
const WRAPPING =
  /^(?:<(path|type)>.*<\/\1>|<\/?(?:content|entries|file|task|task_result|subagent|skill_content)\b[^>\n]*>|task_id: .*|Read (?:file|directory) .*, (?:lines|entries) \d+-\d+.*|\((?:End of file|Showing lines|\d+ entries).*\))$/gm

/** The start of a result, without the project's folder and what the hosts wrap around it. */
const gist = (output: string, directory: string): string =>
  output
    .slice(0, 2000)
    .replaceAll(directory.length > 1 ? `${directory}/` : "", "")
    .replace(WRAPPING, "")
    .replace(/^\d+[:|] /gm, "")

const NOTE_GLYPHS: Record<string, Span> = { record: span("◆", "primary"), summary: span("◇", "primary") }

/** A trim can hold thousands of edits, and its row is drawn at every move. */
const totalsOf = memoized((batch: EditRow["edits"]) => {
  const edits = batch.map((applied) => applied.edit)
  return { freed: totalFreed(edits), count: editCount(edits, "block") }
})

export function editText({ row, scope }: Item<EditRow>, { width }: Look): RowText {
  const { edit, line: made } = row.applied
  const { freed, count } = totalsOf(row.edits)
  const lapse = scope.session.lapseOf(row.edits)
  const words = (title: string, detail = "") => {
    const remark = lapse ?? excerpt(detail, width)
    const isRead = !lapse && scope.side === "path"
    return line(span(excerpt(title, width), isRead ? "text" : "muted"), remark && muted(` · ${remark}`))
  }
  const figure = formatTokens(-freed).replace("-", "−")

  const body = bodyOf(edit).slice(0, 4000)
  if (edit.kind === "stub" || edit.kind === "part" || edit.kind === "pin" || isByRule(edit)) {
    const what = made.type === "trim.applied" ? "trimmed" : "duplicates and old errors:"
    return { glyph: span("✂", "info"), words: words(`${what} ${count}`), figure }
  }
  if (edit.kind === "range") {
    const title = edit.block ? `b${edit.block} pruned: ${edit.topic}` : "summary of a range"
    return {
      glyph: edit.block ? span("■", "info") : span("◆", "primary"),
      words: words(title, withoutHeadings(body)),
      figure,
    }
  }
  const title = edit.cause === "summary" ? "summary of another branch" : edit.title
  const lead = /^[^#\s].*/m.exec(body)?.[0]
  return {
    glyph: NOTE_GLYPHS[edit.cause] ?? muted("◇"),
    words: title === undefined ? words(body) : words(title, lead),
    figure,
  }
}

const STATUS_ROLES: Record<BranchStatus, Role> = {
  open: "primary",
  squashed: "success",
  discarded: "error",
  rejected: "error",
  abandoned: "muted",
}

const STATE_MARKS: Record<RunState, Span> = {
  running: span("▶", "info"),
  "needs permission": span("?", "warning"),
  "needs an answer": span("?", "warning"),
  done: span("✓", "success"),
  failed: span("✗", "error"),
  stopped: muted("■"),
}

export function branchText({ row: { node } }: Item<BranchRow>, { snapshot }: Look): RowText {
  const { session, branch, deleted } = node
  const size = ownSize(snapshot, node)
  const spend = sessionIn(snapshot, session).spend
  const activity = snapshot.activities?.get(session)
  const state = runState(branch?.status === "open" ? sessionIn(snapshot, session).own : [], activity)
  // Every branch that has had a turn is done, which is news only of one that worked in the background.
  const shownState = state === "done" && !branch?.worktree ? undefined : state
  const [turns, spent] = [size && plural(size.turns, "turn"), spend > 0 && formatMoney(spend)]
  const facts = dotted(
    stateOf(snapshot, node),
    // A narrow row is cut at its end, and what a branch spends in the background matters more than its turns.
    ...(branch?.worktree ? ["worktree", spent, turns] : [turns, spent]),
    branch?.model?.id,
    branch?.note && `"${excerpt(branch.note, 160)}"`,
  )
  return {
    glyph: span("⎇", deleted ? "muted" : STATUS_ROLES[branch?.status ?? "open"]),
    words: line(
      span(excerpt(sessionIn(snapshot, session).name, 60), deleted ? "muted" : "text", "bold"),
      session === snapshot.current && [span(" ←", "primary"), span(" here")],
      shownState && [span("  "), STATE_MARKS[shownState], span(` ${shownState}`)],
      muted(`  ${facts}`),
    ),
    figure: size ? formatTokens(size.tokens) : "",
  }
}
