import {
  autoMarks,
  cautionFor,
  formatTokens,
  isLocked,
  type Key,
  PROTECTION_TEXT,
  plural,
  startsTurn,
} from "../../core/index.ts"
import { anchored } from "../layout.ts"
import { headsTurn, type Item } from "../outline/row.ts"
import { isMarkable } from "../outline/sessions.ts"
import {
  type CropMode,
  cropModeOf,
  type Handlers,
  intending,
  itemAt,
  refusing,
  saying,
  TREE,
  type View,
} from "../state.ts"
import { keyFor } from "../terminal/key-hints.ts"
import { revealOwn } from "./reveal.ts"

const FRESH: CropMode = { kind: "crop", unit: "result", marks: new Set() }

const cropping = (view: View, change: Partial<CropMode>): View => ({
  ...anchored(view),
  pane: TREE,
  mode: { ...(cropModeOf(view) ?? FRESH), armed: undefined, ...change },
})

/** Enters crop mode with these results added to the marks, and goes to the first. */
export function withMarks(view: View, keys: readonly Key[]): View {
  const marked = cropping(view, { marks: new Set([...(cropModeOf(view)?.marks ?? []), ...keys]) })
  return keys[0] ? revealOwn(marked, keys[0]) : marked
}

/** Drops the marks that have been cropped, here or elsewhere. With none left, the mode has done its job. */
export function withoutStaleMarks(view: View): View {
  const { mode, session } = view
  if (mode.kind !== "crop") return view
  const marks = new Set([...mode.marks].filter((key) => isMarkable(session, key)))
  if (marks.size === mode.marks.size) return view
  return { ...view, mode: marks.size > 0 ? { ...mode, marks } : { kind: "browse" } }
}

function mark(view: View): View {
  const item = itemAt(view)
  const { marks, unit, armed } = cropModeOf(view) ?? FRESH
  const refuse = (text: string, change = {}) => refusing(cropping(view, change), text)
  if (item?.scope.side !== "path") return refuse("Only rows that this session's model reads can be cropped.")
  const key = unit === "turn" || headsTurn(item) ? item.turn?.head?.id : item.row.id
  if (key !== undefined && marks.has(key)) return cropping(view, { marks: marks.difference(new Set([key])) })
  if (key === undefined || !isMarkable(view.session, key)) return refuse(whyNot(view, item, key))

  const result = view.session.croppable.get(key)
  const caution = result && cautionFor(result)
  if (caution && armed !== key)
    return refuse(`Mark it again if you mean it: ${PROTECTION_TEXT[caution]}.`, { armed: key })
  return cropping(view, { marks: new Set([...marks, key]) })
}

function whyNot(view: View, { row, turn, scope }: Item, key: Key | undefined): string {
  const result = view.session.croppable.get(key ?? "")
  if (result?.protections[0] && isLocked(result))
    return `It cannot be cropped: ${PROTECTION_TEXT[result.protections[0]]}.`
  if (row.kind === "edit" || row.kind === "prose")
    return "Records and summaries are never cropped. Restore takes one back."
  if (!turn || key === undefined) return "Move to a tool result or a turn to mark it."
  const { window, windowIndex, resolved } = scope.session
  const index = windowIndex.indexOf(key)
  if (index === undefined || resolved.isHidden(index) || resolved.stubs.has(key))
    return "The model does not read that now."
  if (key === window.findLast(startsTurn)?.key) return "The current turn cannot be dropped."
  if (key === turn.head?.id) return "It cannot be dropped: all that the model reads of it is pinned."
  return `Only a tool result or a whole turn can be cropped. ${keyFor(view.commands, "mark_unit") ?? "mark_unit"} marks turns.`
}

function markByRule(view: View): View {
  const keys = autoMarks(view.session.croppable)
  const { minTokens, olderThan } = view.snapshot.options.crop
  const rule = `${formatTokens(minTokens)} tokens or more, with over ${plural(olderThan, "step")} after it`
  return keys.length > 0 ? withMarks(view, keys) : saying(cropping(view, {}), `No unprotected result has ${rule}.`)
}

export const CROP_MODE: Handlers = {
  crop: (view) => (view.mode.kind === "crop" ? mark(view) : cropping(view, {})),
  mark,
  mark_unit: (view) => cropping(view, { unit: cropModeOf(view)?.unit === "turn" ? "result" : "turn" }),
  mark_auto: markByRule,
  go(view) {
    if (view.mode.kind !== "crop") return undefined
    const marks = [...view.mode.marks]
    return marks.length > 0 ? intending(view, { kind: "crop", marks }) : saying(view, "Nothing is marked yet.")
  },
}
