import { cautionFor, isLocked } from "../../core/index.ts"
import { decisionsIn, sourcesListed } from "../outline/sessions.ts"
import { clamp, type Handlers, reshaped, saying, TREE, type View } from "../state.ts"
import { withMarks } from "./crop-mode.ts"
import { pageKeys } from "./moves.ts"
import { revealOwn } from "./reveal.ts"

/** Moves in the consumers' or the decisions' list. */
export function listMoved(view: View, to: (index: number) => number): View {
  const { pane, snapshot } = view
  if (pane.kind === "tree") return view
  const { length } = pane.kind === "consumers" ? sourcesListed(snapshot, pane.opened) : decisionsIn(view.session)
  return { ...view, pane: { ...pane, index: clamp(to(pane.index), 0, length - 1) } }
}

const listBy = (rows: number) => (view: View) => listMoved(view, (index) => index + rows)

const LIST: Handlers = {
  down: listBy(1),
  up: listBy(-1),
  ...pageKeys((view, rows) => listBy(rows)(view)),
  top: listBy(Number.NEGATIVE_INFINITY),
  bottom: listBy(Number.POSITIVE_INFINITY),
}

const sourceAt = ({ pane, snapshot }: View) =>
  pane.kind === "consumers" ? sourcesListed(snapshot, pane.opened)[pane.index] : undefined

const opening = (open?: boolean) => (view: View) => {
  const { pane } = view
  const listed = sourceAt(view)
  const group = listed?.group ?? listed?.source
  if (pane.kind !== "consumers" || !group?.parts) return view
  const opened = new Set(pane.opened)
  if (open ?? !opened.has(group.name)) return { ...view, pane: { ...pane, opened: opened.add(group.name) } }
  opened.delete(group.name)
  const index = sourcesListed(view.snapshot, opened).findIndex(({ source }) => source === group)
  return { ...view, pane: { ...pane, opened, index } }
}

/** A stub takes about this much, so a smaller result is not worth a mark. */
const STUB_TOKENS = 40

function cropSource(view: View): View {
  const source = sourceAt(view)?.source
  if (!source?.isTool)
    return saying(view, "Only tool results are cropped from here. Whole turns can be dropped in the tree.")
  const keys = [...view.session.croppable.values()]
    .filter((result) => result.call.tool === source.name && result.tokens > STUB_TOKENS)
    .filter((result) => !isLocked(result) && !cautionFor(result))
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
  fold_open: opening(true),
  fold_close: opening(false),
  expand: opening(true),
  collapse: opening(false),
  crop: cropSource,
  copy: (view) => copying(view, sourceAt(view)?.source.text),
}

const decisionAt = ({ pane, session }: View) =>
  pane.kind === "decisions" ? decisionsIn(session)[pane.index] : undefined

export const DECISIONS: Handlers = {
  ...LIST,
  go(view) {
    const id = decisionAt(view)?.applied.id
    const tree = { ...view, pane: TREE }
    return id === undefined ? tree : revealOwn(tree, id)
  },
  copy: (view) => copying(view, decisionAt(view)?.applied.edit.text ?? ""),
}
