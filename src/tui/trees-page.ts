import { setTimeout as sleep } from "node:timers/promises"
import { messageOf } from "../app/errors.ts"
import type { JournalService } from "../app/journal/service.ts"
import type { CommandInfo } from "../core/screen.ts"
import type { SearchKey } from "../view/index.ts"
import type { Line } from "../view/terminal/line.ts"
import { renderList } from "../view/trees/lines.ts"
import {
  HEADER_LINES,
  movedTo,
  pressedIn,
  rowsOf,
  type TreeList,
  typedIn,
  withQuery,
  withTrees,
} from "../view/trees/list.ts"
import type { Page } from "./page.ts"

interface PageOptions {
  readonly journals: JournalService
  readonly session: string | undefined
  readonly commands: readonly CommandInfo[]
  /** `query` finds the chosen label or record in that session's tree, whose first session is `first`. */
  onGo(session: string, query: string | undefined, first: string): void
  onLeave(): void
}

const WHILE_RUNNING_MS = 2000

/** One opening of the list of trees. */
export class TreesPage implements Page {
  readonly commands: readonly CommandInfo[]
  private list: TreeList
  private onChange = () => {}

  constructor(private readonly options: PageOptions) {
    const { commands, session: current } = options
    this.commands = commands
    this.list = {
      trees: undefined,
      current,
      commands,
      width: 80,
      height: 24,
      query: "",
      isTyping: false,
      index: 0,
      top: 0,
    }
  }

  start(onChange: () => void): () => void {
    this.onChange = onChange
    let isShown = true
    const read = async () => {
      do {
        const trees = await this.options.journals.projectTrees(this.options.session)
        this.set(withTrees(this.list, trees))
        if (!trees.some(({ running }) => running > 0)) return
        await sleep(WHILE_RUNNING_MS, undefined, { ref: false })
      } while (isShown)
    }
    read().catch((error) =>
      this.set({ ...this.list, fault: `The sessions could not be read: ${messageOf(error)}. Go back and try again.` }),
    )
    return () => {
      isShown = false
    }
  }

  lines(): Line[] {
    return renderList(this.list, Date.now())
  }

  get isTyping(): boolean {
    return this.list.isTyping
  }

  press(id: string): void {
    const { list, options } = this
    const row = rowsOf(list)[list.index]
    const head = rowsOf(list).findLast(({ kind }, at) => kind === "tree" && at <= list.index)
    if (id === "go" && row && head) options.onGo(row.session, "text" in row ? list.query : undefined, head.session)
    else if (id !== "back") this.set(pressedIn(list, id))
    else if (list.query) this.set(withQuery(list, ""))
    else options.onLeave()
  }

  type(key: SearchKey): void {
    this.set(typedIn(this.list, key))
  }

  resize(width: number, height: number): void {
    this.set(movedTo({ ...this.list, width, height }, this.list.index))
  }

  click(_x: number, y: number): void {
    this.set(movedTo(this.list, this.list.top + Math.max(0, y - HEADER_LINES)))
  }

  wheel(direction: 1 | -1): void {
    this.set(movedTo(this.list, this.list.index + direction))
  }

  private set(list: TreeList): void {
    this.list = list
    this.onChange()
  }
}
