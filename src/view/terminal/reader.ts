import { itemAt, type View } from "../state.ts"
import type { Frame } from "./frame.ts"
import { helpLines } from "./help.ts"
import { inspectorLines } from "./inspector.ts"
import { dotted, type Line } from "./line.ts"

/** Every line of the pane that scrolls: the help, or the inspector. */
export function readerLines(view: View, width: number): readonly Line[] {
  if (view.reader.kind === "help") return helpLines(view.commands, width).map(({ line }) => line)
  const item = itemAt(view)
  return item ? inspectorLines(item, view.snapshot, width, view.asSent) : []
}

/** The lines on show, and where they are in the whole. Clamped here, so that a resize cannot strand the window. */
export function readerWindow(
  view: View,
  { place, width, height }: Frame["reader"],
): { lines: Line[]; position: string } {
  const all = place === "none" ? [] : readerLines(view, width)
  const first = Math.max(0, Math.min(view.reader.offset, all.length - height))
  const lines = all.slice(first, first + height)
  const section = place === "under" && helpLines(view.commands, width)[first]?.section
  return {
    lines,
    position: all.length > height ? dotted(`${first + 1}–${first + lines.length} of ${all.length}`, section) : "",
  }
}
