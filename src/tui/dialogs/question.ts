import type { Choice, Setting } from "../../app/ports.ts"
import { layQuestion, SETTING_ROWS } from "../../view/terminal/question.ts"
import { createMemo, createSignal, type MouseEvent } from "../opentui.ts"
import { paint } from "../paint.ts"
import type { Shell } from "../shell.ts"
import { addDialogKeys, openDialog, PADDED, wheelLines } from "./frame.ts"

/** Ours, since the hosts' own dialogs cannot show a long text above the answers. `shortcuts` answer at once. */
export function askQuestion<T, S>(
  shell: Shell,
  question: {
    title: string
    text: string
    choices: readonly Choice<T>[]
    setting?: Setting<S> & { onChange(value: S): void }
  },
  shortcuts: Readonly<Record<string, T>> = {},
): Promise<T | undefined> {
  const { choices, setting } = question
  return openDialog<T | undefined>(shell, "large", ({ room, answer }) => {
    const [index, setIndex] = createSignal(0)
    const [offset, setOffset] = createSignal(0)
    const [place, setPlace] = createSignal(setting?.choices.findIndex(({ value }) => value === setting.value) ?? 0)
    const shown = () => setting && { ...setting, title: setting.choices[place()]?.title ?? "" }
    const laid = createMemo(() =>
      layQuestion({ ...question, setting: shown(), index: index(), offset: offset() }, room().width, room().rows),
    )
    const scroll = (lines: number) => setOffset(laid().offset + lines)
    const move = (step: number) =>
      choices.length > 0 ? setIndex((index() + step + choices.length) % choices.length) : scroll(step)

    function cycle() {
      if (!setting) return
      setPlace((place() + 1) % setting.choices.length)
      setting.onChange(setting.choices[place()]?.value ?? setting.value)
    }
    addDialogKeys(shell, {
      "down j tab": () => move(1),
      "up k shift+tab": () => move(-1),
      "pagedown ctrl+d ctrl+f": () => scroll(laid().page),
      "pageup ctrl+u ctrl+b": () => scroll(-laid().page),
      return: () => answer(choices[index()]?.value),
      ...(setting && { [setting.key]: cycle }),
      ...Object.fromEntries(Object.entries(shortcuts).map(([key, value]) => [key, () => answer(value)])),
    })

    const box = paint(shell, () => laid().lines, {
      ...PADDED,
      onMouseScroll: (event: MouseEvent) => scroll(wheelLines(event)),
      onMouseUp({ y }: MouseEvent) {
        const row = y - box.y - (laid().lines.length - choices.length)
        const choice = choices[row]
        if (choice) answer(choice.value)
        else if (row === -SETTING_ROWS) cycle()
      },
    })
    return box
  })
}
