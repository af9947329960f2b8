import type { Patch } from "../../core/file-change.ts"
import { clamp } from "../../view/state.ts"
import { diffLines, nextFileAt } from "../../view/terminal/diff.ts"
import { bold, muted, spread } from "../../view/terminal/line.ts"
import { createSignal, type MouseEvent } from "../opentui.ts"
import { paint } from "../paint.ts"
import type { Shell } from "../shell.ts"
import { addDialogKeys, openDialog, PADDED, wheelLines } from "./frame.ts"

/** The title, and the blank line below it. */
const CHROME = 2

/** A diff outside the tree's screen, with the same keys. */
export async function showDiff(shell: Shell, title: string, patches: readonly Patch[]): Promise<void> {
  await openDialog<undefined>(shell, "xlarge", ({ room, answer }) => {
    const [offset, setOffset] = createSignal(0)
    const laid = () => diffLines(patches, room().width)
    const page = () => room().rows - CHROME
    const scrollTo = (line: number) => setOffset(clamp(line, 0, laid().lines.length - page()))
    addDialogKeys(shell, {
      "down j": () => scrollTo(offset() + 1),
      "up k": () => scrollTo(offset() - 1),
      "pagedown ctrl+d ctrl+f space": () => scrollTo(offset() + page()),
      "pageup ctrl+u ctrl+b": () => scrollTo(offset() - page()),
      "home g": () => scrollTo(0),
      "end shift+g": () => scrollTo(laid().lines.length),
      "}": () => scrollTo(nextFileAt(laid().starts, offset(), 1)),
      "{": () => scrollTo(nextFileAt(laid().starts, offset(), -1)),
      "q d return": () => answer(undefined),
    })
    function lines() {
      const all = laid().lines
      const position = all.length > page() ? `${offset() + 1}–${offset() + page()} of ${all.length} · ` : ""
      return [
        spread([bold(title)], [muted(`${position}esc`)], room().width),
        [],
        ...all.slice(offset(), offset() + page()),
      ]
    }
    const onMouseScroll = (event: MouseEvent) => scrollTo(offset() + wheelLines(event))
    return paint(shell, lines, { ...PADDED, onMouseScroll })
  })
}
