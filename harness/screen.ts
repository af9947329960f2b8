// The view without a terminal, driven by command ids and read as text.
import { commandTable } from "../src/app/commands/table.ts"
import type { TreeSnapshot } from "../src/core/screen.ts"
import { type Effect, openView, press, render, typeKey, type View, withSnapshot } from "../src/view/index.ts"
import { plainText } from "../src/view/terminal/line.ts"

export class Screen {
  view: View
  effect: Effect | undefined

  constructor(snapshot: TreeSnapshot, { width = 120, height = 40, keybinds = {} } = {}) {
    this.view = openView(snapshot, commandTable(keybinds), width, height)
  }

  /** Command ids, with spaces between. */
  press(ids: string): this {
    for (const id of ids.split(" ")) ({ view: this.view, effect: this.effect } = press(this.view, id))
    return this
  }

  search(text: string): this {
    this.press("search")
    for (const key of [{ text }, "accept" as const]) this.view = typeKey(this.view, key)
    return this
  }

  /** Moves down from the top to the first row that shows this text. */
  to(text: string): this {
    this.press("top")
    for (let left = this.view.outline.items.length; !this.cursor.includes(text); left--) {
      if (left === 0) throw new Error(`No row shows "${text}":\n${this.text}`)
      this.press("down")
    }
    return this
  }

  show(snapshot: TreeSnapshot): this {
    this.view = withSnapshot(this.view, snapshot)
    return this
  }

  get lines(): string[] {
    return render(this.view).map(plainText)
  }

  get text(): string {
    return this.lines.join("\n")
  }

  get cursor(): string {
    return this.lines.find((line) => line.startsWith("▐")) ?? ""
  }

  line(text: string): string {
    return this.lines.find((line) => line.includes(text)) ?? ""
  }
}
