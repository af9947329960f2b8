import {
  CROP_STUB_TOKENS,
  cautionFor,
  entryKey,
  GROUPINGS,
  isLocked,
  type Key,
  keysUnder,
  orderOf,
  type Source,
} from "../../core/index.ts"
import { sourcesListed } from "../outline/consumer-list.ts"
import {
  cropModeOf,
  type Handlers,
  intending,
  marksIn,
  type Outcome,
  reshaped,
  saying,
  TREE,
  type View,
} from "../state.ts"
import { toggledMark, withMark, withMarks, withoutMarks } from "./crop-mode.ts"
import { LIST, listMoved } from "./lists.ts"
import { revealOwn } from "./reveal.ts"

export const listedAt = ({ pane, snapshot }: View) =>
  pane.kind === "consumers" ? sourcesListed(snapshot, pane.by, pane.opened)[pane.index] : undefined

const opening = (open?: boolean) => (view: View) => {
  const { pane } = view
  const listed = listedAt(view)
  if (pane.kind !== "consumers" || !listed) return view
  if (listed.source.parts && open !== false && !pane.opened.has(listed.path))
    return { ...view, pane: { ...pane, opened: new Set(pane.opened).add(listed.path) } }
  const group = pane.opened.has(listed.path) ? listed : listed.group
  if (open || !group) return view
  const index = sourcesListed(view.snapshot, pane.by, pane.opened).indexOf(group)
  return { ...view, pane: { ...pane, opened: pane.opened.difference(new Set([group.path])), index } }
}

/** What is protected, a step and a part of a prompt are marked only one by one. */
export const markableUnder = ({ session }: View, source: Source): Key[] =>
  keysUnder(source)
    .filter((key) => {
      const result = session.croppable.get(key)
      if (!result || result.protections.includes("prompt")) return false
      return result.tokens > CROP_STUB_TOKENS && !isLocked(result) && !cautionFor(result)
    })
    .sort((a, b) => orderOf(a) - orderOf(b))

const noneUnder = (view: View, { name }: Source) =>
  saying(
    view,
    `Nothing under ${name} can be marked in bulk: it is small, protected or no result. Open it, and mark one by hand.`,
  )

/** Stays in the list, and moves on, so that a few presses mark the largest things. */
function mark(view: View): View {
  const source = listedAt(view)?.source
  if (!source) return view
  if (source.key) {
    const marked = toggledMark(view, source.key)
    if (marked.pane.kind === "stretch") return marked
    return listMoved({ ...marked, pane: view.pane }, (index) => (marked.notice ? index : index + 1))
  }
  const keys = markableUnder(view, source)
  if (keys.length === 0) return noneUnder(view, source)
  const isMarked = keys.every((key) => cropModeOf(view)?.marks.has(key))
  return { ...(isMarked ? withoutMarks(view, keys) : withMark(view, ...keys)), pane: view.pane }
}

/** Applies the marks. With none, it takes this line: an item at once, and a group as marks to look over in the tree. */
function crop(view: View): View | Outcome {
  const source = listedAt(view)?.source

  if (marksIn(view).length > 0) return intending(view, { kind: "crop", marks: marksIn(view) })
  if (!source) return view
  if (source.key) {
    const marked = toggledMark(view, source.key)
    const staying = marked.pane.kind === "stretch" ? marked : { ...marked, pane: view.pane }
    return marksIn(staying).length > 0 ? intending(staying, { kind: "crop", marks: marksIn(staying) }) : staying
  }
  const keys = markableUnder(view, source)
  return keys.length > 0 ? withMarks(reshaped(view, { filter: "default", query: "" }), keys) : noneUnder(view, source)
}

export const CONSUMERS: Handlers = {
  ...LIST,
  go(view) {
    const key = listedAt(view)?.source.key
    return key ? revealOwn({ ...view, pane: TREE }, key) : opening()(view)
  },
  fold_toggle: opening(),
  fold_open: opening(true),
  fold_close: opening(false),
  expand: opening(true),
  collapse: opening(false),
  mark,
  crop,
  mark_unit(view) {
    const { pane } = view
    if (pane.kind !== "consumers") return view
    return { ...view, pane: { ...pane, index: 0, by: GROUPINGS[GROUPINGS.indexOf(pane.by) + 1] ?? "source" } }
  },
  pin(view) {
    const key = listedAt(view)?.source.key
    if (!key) return saying(view, "Open it, and pin one of its items.")
    const isPart = view.session.windowIndex.entryOf(key)?.kind === "user"
    return intending(view, { kind: "pin", target: isPart ? entryKey(key) : key })
  },
  copy(view) {
    const text = listedAt(view)?.source.text
    return text === undefined
      ? saying(view, "Pick a part of the prompt to copy.")
      : { view, effect: { kind: "copy", text } }
  },
}
