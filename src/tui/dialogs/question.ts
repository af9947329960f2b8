import type { Choice } from "../../app/ports.ts"
import { layQuestion } from "../../view/terminal/question.ts"
import { createMemo, createSignal, type MouseEvent } from "../opentui.ts"
import { paint } from "../paint.ts"
import type { Shell } from "../shell.ts"
import { openDialog, PADDED } from "./frame.ts"

/** Ours, since the hosts' own dialogs cannot show a long text above the answers. `shortcuts` answer at once. */
export function askQuestion<T>(
  shell: Shell,
  question: { title: string; text: string; choices: readonly Choice<T>[] },
  shortcuts: Readonly<Record<string, T>> = {},
): Promise<T | undefined> {
  const { choices } = question
  return openDialog<T | undefined>(shell, "large", ({ room, answer }) => {
    const [index, setIndex] = createSignal(0)
    const [offset, setOffset] = createSignal(0)
    const laid = createMemo(() =>
      layQuestion({ ...question, index: index(), offset: offset() }, room().width, room().rows),
    )
    const scroll = (lines: number) => setOffset(laid().offset + lines)
    const move = (step: number) =>
      choices.length > 0 ? setIndex((index() + step + choices.length) % choices.length) : scroll(step)
    const keys: [names: string[], run: () => void][] = [
      [["down", "j", "tab"], () => move(1)],
      [["up", "k", "shift+tab"], () => move(-1)],
      [["pagedown", "ctrl+d", "ctrl+f"], () => scroll(laid().page)],
      [["pageup", "ctrl+u", "ctrl+b"], () => scroll(-laid().page)],
      [["return"], () => answer(choices[index()]?.value)],
    ]
    for (const [key, value] of Object.entries(shortcuts)) keys.push([[key], () => answer(value)])
    shell.addKeys("dialog", () => keys.flatMap(([names, run]) => names.map((key) => ({ key, run }))))

    const box = paint(shell, () => laid().lines, {
      ...PADDED,
      onMouseScroll: (event: MouseEvent) => scroll(event.scroll?.direction === "up" ? -3 : 3),
      onMouseUp({ y }: MouseEvent) {
        const choice = choices[y - box.y - (laid().lines.length - choices.length)]
        if (choice) answer(choice.value)
      },
    })
    return box
  })
}
