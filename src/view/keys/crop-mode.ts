import {
  autoMarks,
  type CropMark,
  cautionFor,
  formatTokens,
  isLocked,
  isStep,
  type Key,
  markedKey,
  markedPart,
  oldStepsOfTurn,
  PROTECTION_TEXT,
  plural,
  type Session,
  startsTurn,
} from "../../core/index.ts"
import { anchored } from "../layout.ts"
import { isHistory } from "../outline/row.ts"
import { isMarkable, markOn } from "../outline/sessions.ts"
import {
  type CropMode,
  cropModeOf,
  type Handlers,
  intending,
  itemAt,
  marksIn,
  refusing,
  saying,
  TREE,
  type View,
} from "../state.ts"
import { revealOwn } from "./reveal.ts"
import { choosingStretch } from "./stretch.ts"

const FRESH: CropMode = { kind: "crop", unit: "result", marks: new Set() }

const cropping = (view: View, change: Partial<CropMode>): View => ({
  ...anchored(view),
  pane: TREE,
  mode: { ...(cropModeOf(view) ?? FRESH), armed: undefined, ...change },
})

/** Enters crop mode with these marks added, each in place of the one that its row has. */
export function withMark(view: View, ...added: readonly CropMark[]): View {
  const keys = new Set(added.map(markedKey))
  const others = marksIn(view).filter((mark) => !keys.has(markedKey(mark)))
  return cropping(view, { marks: new Set([...others, ...added]) })
}

export const withoutMarks = (view: View, marks: readonly CropMark[]): View =>
  cropping(view, { marks: (cropModeOf(view) ?? FRESH).marks.difference(new Set(marks)) })

/** Also goes to the first. */
export function withMarks(view: View, keys: readonly Key[]): View {
  const marked = withMark(view, ...keys)
  return keys[0] ? revealOwn(marked, keys[0]) : marked
}

/** Drops the marks that have been cropped, here or elsewhere. With none left, the mode has done its job. */
export function withoutStaleMarks(view: View): View {
  const { mode, session } = view
  if (mode.kind !== "crop") return view
  const marks = new Set([...mode.marks].filter((mark) => isMarkable(session, markedKey(mark))))
  if (marks.size === mode.marks.size) return view
  return { ...view, mode: marks.size > 0 ? { ...mode, marks } : { kind: "browse" } }
}

function mark(view: View): View {
  const item = itemAt(view)
  const { marks, unit } = cropModeOf(view) ?? FRESH
  const refuse = (text: string) => refusing(cropping(view, {}), text)
  if (item?.scope.side !== "path") return refuse("Only rows that this session's model reads can be cropped.")
  const { row, turn } = item
  if (row.kind === "edit" || row.kind === "prose")
    return refuse("Records and summaries are never cropped. Restore takes one back.")
  const isStepMark = isHistory(row) && row.entry.kind === "step" && (unit === "step" || marks.has(row.entry.key))
  const key = unit === "turn" ? turn?.head?.id : isStepMark ? row.entry.key : turn && row.id
  return key === undefined ? refuse("Move to a result, a step or a turn to mark it.") : toggledMark(view, key)
}

/** A paste is marked by choosing its lines, and the current turn by its old steps. */
export function toggledMark(view: View, key: Key): View {
  const { session } = view
  const { marks, armed } = cropModeOf(view) ?? FRESH
  const refuse = (text: string, change = {}) => refusing(cropping(view, change), text)
  const own = markOn(marks, key)
  if (own) return withoutMarks(view, [own])
  if (key === session.window.findLast(startsTurn)?.key) {
    const steps = oldStepsOfTurn(session, session.options.crop)
    if (steps.length === 0) return refuse("The current turn cannot be dropped, and it has no old steps.")
    if (steps.every((step) => marks.has(step))) return withoutMarks(view, steps)
    return saying(
      withMark(view, ...steps),
      `The current turn stays, so this marks its ${plural(steps.length, "old step")}.`,
    )
  }
  if (!isMarkable(session, key)) return refuse(whyNot(session, key))

  const result = session.croppable.get(key)
  const caution = result && cautionFor(result)
  if (caution && armed !== key)
    return refuse(`Mark it again if you mean it: ${PROTECTION_TEXT[caution]}.`, { armed: key })
  return result?.part?.kind === "paste" ? choosingStretch(view, result.part) : withMark(view, key)
}

function whyNot({ croppable, window, windowIndex, resolved }: Session, key: Key): string {
  const [protection] = croppable.get(key)?.protections ?? []
  if (protection) return `It cannot be cropped: ${PROTECTION_TEXT[protection]}.`
  const index = windowIndex.indexOf(key) ?? -1
  const entry = window[index]
  if (!entry || resolved.isHidden(index) || entry.key !== key || resolved.parts.has(key))
    return "The model does not read that now."
  if (startsTurn(entry)) return "It cannot be dropped: all that the model reads of it is pinned."
  if (entry.kind !== "step") return "Only a result, a paste, an attachment, a step or a turn can be cropped."
  return entry === window.findLast(isStep)
    ? "The newest step cannot be dropped."
    : "It cannot be dropped: it holds a pin."
}

/** Moves the lines of a paste, whether or not it is marked. */
function adjustPaste(view: View): View | undefined {
  const item = itemAt(view)
  const result = item?.scope.side === "path" ? view.session.croppable.get(item.row.id) : undefined
  if (!result?.part || isLocked(result)) return undefined
  const part = markedPart(result.part, markOn(cropModeOf(view)?.marks, result.key) ?? "")
  return part.kind === "paste" ? choosingStretch(view, part) : undefined
}

const NEXT_UNIT = { result: "turn", turn: "step", step: "result" } as const

function markByRule(view: View): View {
  const keys = autoMarks(view.session.croppable)
  const { minTokens, olderThan } = view.snapshot.options.crop
  const rule = `${formatTokens(minTokens)} tokens or more, with over ${plural(olderThan, "step")} after it`
  return keys.length > 0 ? withMarks(view, keys) : saying(cropping(view, {}), `No unprotected result has ${rule}.`)
}

export const CROP_MODE: Handlers = {
  crop: (view) => (view.mode.kind === "crop" ? mark(view) : cropping(view, {})),
  mark,
  mark_unit: (view) => cropping(view, { unit: NEXT_UNIT[cropModeOf(view)?.unit ?? "result"] }),
  revise: adjustPaste,
  mark_auto: markByRule,
  go(view) {
    if (view.mode.kind !== "crop") return undefined
    const marks = [...view.mode.marks]
    return marks.length > 0 ? intending(view, { kind: "crop", marks }) : saying(view, "Nothing is marked yet.")
  },
}
