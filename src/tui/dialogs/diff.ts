import type { Patch } from "../../core/file-change.ts"
import { clamp } from "../../view/state.ts"
import { diffLines } from "../../view/terminal/diff.ts"
import { bold, muted, spread } from "../../view/terminal/line.ts"
import { createSignal, type MouseEvent } from "../opentui.ts"
import { paint } from "../paint.ts"
import type { Shell } from "../shell.ts"
import { openDialog, PADDED } from "./frame.ts"

/** The title, and the blank line below it. */
const CHROME = 2

/** A diff outside the tree's screen, with the same keys. */
export async function showDiff(shell: Shell, title: string, patches: readonly Patch[]): Promise<void> {
  await openDialog<undefined>(shell, "xlarge", ({ room, answer }) => {
    const [offset, setOffset] = createSignal(0)
    const laid = () => diffLines(patches, room().width)
    const page = () => room().rows - CHROME
    const scrollTo = (line: number | undefined) => setOffset(clamp(line ?? offset(), 0, laid().lines.length - page()))
    const keys: [names: string[], target: () => number | undefined][] = [
      [["down", "j"], () => offset() + 1],
      [["up", "k"], () => offset() - 1],
      [["pagedown", "ctrl+d", "ctrl+f", "space"], () => offset() + page()],
      [["pageup", "ctrl+u", "ctrl+b"], () => offset() - page()],
      [["home", "g"], () => 0],
      [["end", "shift+g"], () => laid().lines.length],
      [["}"], () => laid().starts.find((at) => at > offset())],
      [["{"], () => laid().starts.findLast((at) => at < offset())],
    ]
    shell.addKeys("dialog", () => [
      ...keys.flatMap(([names, target]) => names.map((key) => ({ key, run: () => scrollTo(target()) }))),
      ...["q", "d", "return"].map((key) => ({ key, run: () => answer(undefined) })),
    ])
    function lines() {
      const all = laid().lines
      const position = all.length > page() ? `${offset() + 1}–${offset() + page()} of ${all.length} · ` : ""
      return [
        spread([bold(title)], [muted(`${position}esc`)], room().width),
        [],
        ...all.slice(offset(), offset() + page()),
      ]
    }
    const onMouseScroll = (event: MouseEvent) => scrollTo(offset() + (event.scroll?.direction === "up" ? -3 : 3))
    return paint(shell, lines, { ...PADDED, onMouseScroll })
  })
}
