import { clamp, type Handlers, type Pane, reading, TREE, type View } from "../state.ts"
import { frameOf } from "../terminal/frame.ts"
import { readerLines } from "../terminal/reader.ts"

/** An inspector that a list has covered counts as closed. */
function inspecting(view: View, kind: "inspector" | "full"): View {
  const { reader, pane } = view
  const isOpen = pane.kind === "tree" && (reader.kind === kind || reader.kind === "full")
  return reading({ ...view, pane: TREE }, isOpen ? "none" : kind)
}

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
  inspector: (view) => inspecting(view, "inspector"),
  inspector_full: (view) => inspecting(view, "full"),
  help: (view) => reading(view, view.reader.kind === "help" ? "none" : "help"),
  scroll_down: paging(1),
  scroll_up: paging(-1),
  as_sent: (view) => ({ ...view, asSent: !view.asSent }),
  consumers: showing({ kind: "consumers", by: "source", index: 0, opened: new Set() }),
  decisions: showing({ kind: "decisions", index: 0 }),
  lanes_duration: scaling("duration"),
  lanes_turns: scaling("turns"),
  lanes_context: (view) => ({ ...scaling("context")(view), pane: TREE }),
  lanes_off: scaling("off"),
  back(view) {
    const { place } = frameOf(view).reader
    if (place === "under" || place === "full") return reading(view, "none")
    return view.pane.kind === "tree" ? undefined : { ...view, pane: TREE }
  },
}
