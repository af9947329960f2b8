import { dotted, formatTokens, plural, standingOf } from "../../core/index.ts"
import { isInRange, isPinnable, takesLabel } from "../keys/acts.ts"
import { listedAt, markableUnder } from "../keys/consumers.ts"
import type { BranchNode } from "../outline/branch-nodes.ts"
import { workAt } from "../outline/row.ts"
import { isMarkable, priceOfMarks } from "../outline/sessions.ts"
import { hidingEdit, isNextToUndo } from "../outline/visibility.ts"
import { cropModeOf, itemAt, type View } from "../state.ts"
import { wrap } from "./cells.ts"
import { frameOf } from "./frame.ts"
import { keyHint } from "./key-hints.ts"
import { bold, clausesWithin, clip, gap, type Line, line, muted, rule, span, spread, widthOf } from "./line.ts"
import { stretchSummary } from "./stretch.ts"

const NOTICE_GLYPHS: Record<string, string> = { success: "✓", warning: "⚠", error: "✗" }

/** The status line and the keys. A notice that needs more lines covers the last rows until the next key. */
export function footerLines(view: View, width: number, position: string): Line[] {
  const { notice, progress } = view
  if (progress) return [[rule(width)], [span(progress.charAt(0), "primary"), span(progress.slice(1))]]
  if (!notice) return [statusLine(modeText(view), width, position), keysLine(view, width)]
  const glyph = span(`${notice.glyph ?? NOTICE_GLYPHS[notice.tone] ?? "›"} `, notice.tone)
  const lines = wrap(notice.text, width - 2).map((part, place) => [place === 0 ? glyph : gap(2), span(part)])
  return [statusLine(modeText(view), width, position), ...lines]
}

/** A rule, which carries the mode on its left and the reader's position on its right. */
export function statusLine(mode: Line, width: number, position = ""): Line {
  const left = clip(line(mode.length > 0 && line(rule(1), gap(1), mode, gap(1))), width)
  const right = line(position && [muted(` ${position} `), rule(1)])
  const free = width - widthOf(left)
  return widthOf(right) <= free ? line(left, rule(free - widthOf(right)), right) : line(left, rule(free))
}

function modeText(view: View): Line {
  const { mode, shape, outline, session } = view
  if (view.pane.kind === "stretch")
    return [span("✂ ", "error"), bold(`Move the ${view.pane.moving} line`), span(` · ${stretchSummary(view.pane)}`)]
  const crop = cropModeOf(view)
  const found = shape.query.trim() && muted(` · ${plural(outline.items.length, "row")}`)
  if (mode.kind === "search") return line(bold("/"), span(shape.query), span("▏", "primary"), found)
  if (mode.kind === "range") return [span("▌", "primary"), bold("Summarize"), muted(" · move to the other end")]
  if (!crop) return line(found && [bold("/"), span(shape.query), found])
  const { freed, paysBackAfter } = priceOfMarks(crop.marks, session)
  const total = dotted(
    `${crop.marks.size} marked`,
    freed > 0 && `~${formatTokens(freed)} reclaimed`,
    freed > 0 && `pays back after ${plural(paysBackAfter, "request")}`,
  )
  return [span("✂ ", "error"), bold(`Crop ${crop.unit}s`), span(` · ${total}`)]
}

export const TYPING_KEYS: Line = [bold("⏎"), muted(" keep  "), bold("esc"), muted(" cancel")]

type Verbs = Readonly<Record<string, string>>

const READING: Verbs = { scroll_down: "page", as_sent: "as sent", copy: "copy", inspector_full: "full" }
const BROWSING: Verbs = {
  go: "go",
  branch: "branch",
  merge: "merge",
  crop: "crop",
  undo: "undo",
  inspector: "inspect",
  search: "search",
  consumers: "consumers",
  back: "back",
  decisions: "decisions",
  filter: "filter",
  label: "label",
  pin: "pin",
  diff: "diff",
}

/** On a branch's row: only what can be done to that branch as it stands. */
function branchVerbs({ snapshot }: View, { session, deleted }: BranchNode): Verbs {
  if (deleted) return { back: "back" }
  const standing = standingOf(snapshot.tree, session)
  const go = session === snapshot.current ? "" : "switch"
  const rest = { archive: "archive", delete: "delete", back: "back" }
  if (standing === "trunk") return { go, rename: "rename", back: "back" }
  if (snapshot.infos.get(session)?.archived) return { go, reopen: "reopen", rename: "rename", ...rest, archive: "" }
  if (standing === "former trunk") return { go, rename: "rename", trunk: "trunk", ...rest }
  if (standing !== "open") return { go, reopen: "reopen", rename: "rename", ...rest }
  return { go, merge: "merge", discard: "discard", rename: "rename", trunk: "trunk", ...rest, diff: "diff" }
}

function browsingVerbs(view: View): Verbs {
  const item = itemAt(view)
  if (item?.row.kind === "branch") return branchVerbs(view, item.row.node)
  const { tree, current } = view.snapshot
  const hiding = item && hidingEdit(item)
  return {
    ...BROWSING,
    merge: item?.scope.side === "other" || (current !== tree.trunk && current !== tree.id) ? "merge" : "",
    go: item && item.scope.side !== "subagent" ? "go" : "",
    label: item && takesLabel(item) ? "label" : "",
    pin: item && isPinnable(item) ? "pin" : "",
    diff: item && workAt(item) ? "diff" : "",
    undo: hiding && !isNextToUndo(view.session, hiding) ? "restore" : "undo",
  }
}

function consumerVerbs(view: View): Verbs {
  const { source, group } = listedAt(view) ?? {}
  const canMark = source && (source.key ? isMarkable(view.session, source.key) : markableUnder(view, source).length > 0)
  return {
    go: source?.key || source?.parts || group ? "open" : "",
    mark_unit: "source/item/file",
    mark: canMark ? "mark" : "",
    crop: canMark || cropModeOf(view)?.marks.size ? "crop" : "",
    free: "free",
    pin: source?.key ? "pin" : "",
    back: "back",
    copy: source?.text === undefined ? "" : "copy",
  }
}

/** The back key closes a full inspector first, then a search, and only then a mode. */
function withBackKey(view: View, verbs: Verbs): Verbs {
  const { place } = frameOf(view).reader
  if (place === "under" || place === "full") return { ...verbs, back: "back" }
  return view.shape.query && view.pane.kind === "tree" ? { ...verbs, back: "clear" } : verbs
}

function verbsFor(view: View): Verbs {
  const { pane, mode, shape } = view
  const item = itemAt(view)
  const { place } = frameOf(view).reader
  if (view.reader.kind === "diff")
    return { down: "down", page_down: "page", next_turn: "next file", copy: "copy", back: "back" }
  if (place === "under") return { scroll_down: "down", scroll_up: "up", back: "back" }
  if (pane.kind === "stretch") return { down: "down", up: "up", fold_toggle: "other end", go: "mark", back: "cancel" }
  if (pane.kind === "consumers") return consumerVerbs(view)
  if (pane.kind === "decisions" && view.session.decisions.length === 0) return { back: "back" }
  if (pane.kind === "decisions")
    return { go: "go to the row", export: "export", revise: "edit", copy: "copy", back: "back" }
  if (mode.kind === "range") return { go: item && isInRange(item) ? "draft a summary" : "", back: "cancel" }
  if (mode.kind === "crop")
    return { mark: "mark", go: "apply", mark_auto: "by rule", mark_unit: "results/turns/steps", back: "cancel" }
  if (place === "full") return { ...READING, inspector_full: "", down: "next row", back: "back" }
  if (place === "side") return { ...READING, ...browsingVerbs(view), inspector: "close" }
  return shape.query ? { next_match: "next", back: "clear", go: "go" } : browsingVerbs(view)
}

/** Verbs go from the right until the line fits. Help stays, since it leads to all the rest. */
function keysLine(view: View, width: number): Line {
  if (view.mode.kind === "search") return TYPING_KEYS
  const help = keyHint(view.commands, "help", "help")
  const hints = Object.entries(withBackKey(view, verbsFor(view))).map(([id, verb]) =>
    verb ? keyHint(view.commands, id, verb) : [],
  )
  const clauses = hints.filter((hint) => hint.length > 0).map((hint) => line(hint, gap(2)))
  return spread(clausesWithin(clauses, width - widthOf(help) - 1), help, width)
}
