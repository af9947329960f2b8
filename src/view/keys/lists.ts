import { sourcesListed } from "../outline/consumer-list.ts"
import { decisionsIn } from "../outline/sessions.ts"
import { clamp, type Handlers, intending, TREE, type View } from "../state.ts"
import { motionKeys } from "./motions.ts"
import { revealOwn } from "./reveal.ts"

/** Moves in the consumers' or the decisions' list. */
export function listMoved(view: View, to: (index: number) => number): View {
  const { pane, snapshot } = view
  if (!("index" in pane)) return view
  const { length } =
    pane.kind === "consumers" ? sourcesListed(snapshot, pane.by, pane.opened) : decisionsIn(view.session)
  return { ...view, pane: { ...pane, index: clamp(to(pane.index), 0, length - 1) } }
}

export const LIST = motionKeys((view, rows) => listMoved(view, (index) => index + rows))

const decisionAt = ({ pane, session }: View) =>
  pane.kind === "decisions" ? decisionsIn(session)[pane.index] : undefined

export const DECISIONS: Handlers = {
  ...LIST,
  go(view) {
    const id = decisionAt(view)?.applied.id
    const tree = { ...view, pane: TREE }
    return id === undefined ? tree : revealOwn(tree, id)
  },
  revise(view) {
    const edit = decisionAt(view)?.applied.id
    return edit === undefined ? view : intending(view, { kind: "revise", edit })
  },
  copy: (view) => ({ view, effect: { kind: "copy", text: decisionAt(view)?.applied.edit.text ?? "" } }),
}
