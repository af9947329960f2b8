import { isLocked } from "../../core/crop.ts"
import { readerLines } from "../draw/reader.ts"
import { frameOf } from "../frame.ts"
import { croppableIn } from "../model/croppable.ts"
import { decisionsIn, sourcesListed } from "../model/lists.ts"
import { clamp, type Handlers, type Pane, reshaped, saying, type View } from "../state.ts"
import { withMarks } from "./crop-mode.ts"
import { reveal } from "./search.ts"

const TREE: Pane = { kind: "tree" }

const reading = (view: View, kind: View["reader"]["kind"]): View => ({ ...view, reader: { kind, offset: 0 } })

const toggling = (kind: View["reader"]["kind"]) => (view: View) =>
  reading(kind === "help" ? view : { ...view, pane: TREE }, view.reader.kind === kind ? "none" : kind)

/** Scrolls the inspector or the help, if one is open. */
export function readerScrolled(view: View, lines: number): View | undefined {
  const { reader } = frameOf(view)
  if (reader.place === "none") return undefined
  const last = Math.max(0, readerLines(view, reader.width).length - reader.height)
  return { ...view, reader: { ...view.reader, offset: clamp(Math.min(view.reader.offset, last) + lines, 0, last) } }
}

const paging = (pages: 1 | -1) => (view: View) =>
  readerScrolled(view, pages * Math.max(1, frameOf(view).reader.height - 1))

const scaling = (scale: View["lanes"]["scale"]) => (view: View) => ({ ...view, lanes: { scale, start: undefined } })

const showing = (pane: Pane) => (view: View) => ({ ...view, pane: view.pane.kind === pane.kind ? TREE : pane })

/** Keys that work whichever pane is in front. */
export const PANES: Handlers = {
  inspector: (view) => reading({ ...view, pane: TREE }, /inspector|full/.test(view.reader.kind) ? "none" : "inspector"),
  inspector_full: toggling("full"),
  help: toggling("help"),
  scroll_down: paging(1),
  scroll_up: paging(-1),
  as_sent: (view) => ({ ...view, asSent: !view.asSent }),
  consumers: showing({ kind: "consumers", index: 0, opened: new Set() }),
  decisions: showing({ kind: "decisions", index: 0 }),
  lanes_duration: scaling("duration"),
  lanes_turns: scaling("turns"),
  lanes_off: scaling("off"),
  back(view) {
    const { place } = frameOf(view).reader
    if (place === "under" || place === "full") return reading(view, "none")
    return view.pane.kind === "tree" ? undefined : { ...view, pane: TREE }
  },
}

/** Moves in the consumers' or the decisions' list. */
export function listMoved(view: View, to: (index: number) => number): View {
  const { pane, scene } = view
  if (pane.kind === "tree") return view
  const { length } = pane.kind === "consumers" ? sourcesListed(scene, pane.opened) : decisionsIn(scene)
  return { ...view, pane: { ...pane, index: clamp(to(pane.index), 0, length - 1) } }
}

const listBy = (rows: number) => (view: View) => listMoved(view, (index) => index + rows)

const LIST: Handlers = {
  down: listBy(1),
  up: listBy(-1),
  half_down: listBy(10),
  half_up: listBy(-10),
  page_down: listBy(20),
  page_up: listBy(-20),
  top: listBy(Number.NEGATIVE_INFINITY),
  bottom: listBy(Number.POSITIVE_INFINITY),
}

const sourceAt = ({ pane, scene }: View) =>
  pane.kind === "consumers" ? sourcesListed(scene, pane.opened)[pane.index] : undefined

const opening = (open?: boolean) => (view: View) => {
  const { pane } = view
  const listed = sourceAt(view)
  const group = listed?.group ?? listed?.source
  if (pane.kind !== "consumers" || !group?.parts) return view
  const opened = new Set(pane.opened)
  if (open ?? !opened.has(group.name)) return { ...view, pane: { ...pane, opened: opened.add(group.name) } }
  opened.delete(group.name)
  const index = sourcesListed(view.scene, opened).findIndex(({ source }) => source === group)
  return { ...view, pane: { ...pane, opened, index } }
}

/** A stub takes about this much, so a smaller result is not worth a mark. */
const STUB_TOKENS = 40

function cropSource(view: View): View {
  const source = sourceAt(view)?.source
  if (!source?.isTool)
    return saying(view, "Only tool results are cropped from here. Whole turns can be dropped in the tree.")
  const keys = [...croppableIn(view.scene).values()]
    .filter((result) => result.call.tool === source.name && result.tokens > STUB_TOKENS && !isLocked(result))
    .filter(({ protections }) => !protections.includes("latest") && !protections.includes("keep"))
    .map(({ call }) => call.key)
  const marked = withMarks(reshaped(view, { filter: "default", query: "" }), keys)
  return keys.length > 0
    ? marked
    : saying(marked, `Every ${source.name} result is small or protected. Mark one by hand.`)
}

const copying = (view: View, text: string | undefined) =>
  text === undefined
    ? saying(view, "Pick a part of the prompt to copy.")
    : ({ view, effect: { kind: "copy", text } } as const)

export const CONSUMERS: Handlers = {
  ...LIST,
  go: (view) => (sourceAt(view)?.source.isTool ? cropSource(view) : opening()(view)),
  fold_toggle: opening(),
  expand: opening(true),
  collapse: opening(false),
  crop: cropSource,
  copy: (view) => copying(view, sourceAt(view)?.source.text),
}

const decisionAt = ({ pane, scene }: View) => (pane.kind === "decisions" ? decisionsIn(scene)[pane.index] : undefined)

export const DECISIONS: Handlers = {
  ...LIST,
  go(view) {
    const id = decisionAt(view)?.held.id
    const tree = reshaped({ ...view, pane: TREE }, { filter: "default", query: "" })
    return reveal(tree, (items) => items.find(({ row }) => row.id === id)) ?? tree
  },
  copy: (view) => copying(view, decisionAt(view)?.held.edit.text ?? ""),
}
