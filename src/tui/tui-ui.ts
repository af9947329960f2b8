import type { App } from "../app/app.ts"
import { guarded, runCommand, runIntent } from "../app/commands/run.ts"
import { messageOf } from "../app/errors.ts"
import type { Choice, LiveTable, Progress, Setting, Tone, Ui } from "../app/ports.ts"
import { YES_OR_NO } from "../app/ports.ts"
import type { Patch } from "../core/file-change.ts"
import { cleanLine, cleanText, formatTokens, withGlyph } from "../core/format.ts"
import type { CommandInfo, ScreenPane } from "../core/screen.ts"
import { globalFolder } from "../store/folders.ts"
import { viewFiles } from "../store/json-files.ts"
import { keyFor } from "../view/terminal/key-hints.ts"
import { showDiff } from "./dialogs/diff.ts"
import { askQuestion } from "./dialogs/question.ts"
import { showTable } from "./dialogs/table.ts"
import { editText } from "./editing.ts"
import { showPage } from "./page.ts"
import { waitingDialog, withSpinner } from "./progress.ts"
import { enterSession } from "./prompt.ts"
import { type Shell, type Sources, toast } from "./shell.ts"
import { copyText } from "./system/clipboard.ts"
import { writePrivateFile } from "./system/private-file.ts"
import { type Request, TreePage } from "./tree-page.ts"
import { TreesPage } from "./trees-page.ts"

/** More answers than this go to the host's own list, which can be filtered. */
const MOST_CHOICES = 9
/** A stage that is over sooner is not worth a toast. */
const NOTICEABLE_MS = 500
/** A message replaces the one before it, so those that come this close together are shown as one. */
const TOGETHER_MS = 50

/** The user of a TUI, as flows see them. */
export class TuiUi implements Ui {
  readonly actor = "tui"
  readonly mayStopReply = true
  readonly app: App
  /** The screen, while it is open. */
  private page: TreePage | undefined
  private showsTrees = false
  /** Leaves whichever page was shown last. */
  private goBack = () => {}
  private said: { text: string; glyph?: string; at: number } = { text: "", at: 0 }

  constructor(
    private readonly shell: Shell,
    private readonly sources: Sources,
    private readonly commands: () => readonly CommandInfo[],
    /** Told the session whose tree the screen shows, and `undefined` when it closes. */
    private readonly onScreen: (session: string | undefined) => void,
  ) {
    this.app = { ...sources, ui: this }
  }

  /** A command from the prompt or the palette, which may be open over the screen. */
  async run(id: string, args: string): Promise<void> {
    const session = this.page?.session ?? this.shell.session()
    if (session === undefined && (id === "open" || id === "trees")) return this.openTrees(undefined)
    if (session === undefined)
      return this.say("That acts on a session. Open one first, or pick one in /trees.", "warning")
    await runCommand(this.app, id, session, args)
  }

  requireUser(): void {}

  /** V1's toasts would be under the page. */
  say(text: string, tone: Tone = "info", glyph?: string): void {
    const { said } = this
    const at = Date.now()
    const isJoined = at - said.at < TOGETHER_MS
    this.said = isJoined ? { ...said, text: `${said.text}\n${withGlyph(text, glyph)}`, at } : { text, glyph, at }
    if (this.page) this.page.say({ ...this.said, tone })
    else toast(this.shell, withGlyph(this.said.text, this.said.glyph), tone)
  }

  async show(title: string, text: string): Promise<void> {
    await askQuestion(this.shell, { title, text, choices: [] }, { q: undefined })
  }

  async confirm(title: string, text: string): Promise<boolean> {
    return (await askQuestion(this.shell, { title, text, choices: YES_OR_NO }, { y: true, n: false })) ?? false
  }

  choose<T>(title: string, choices: readonly Choice<T>[], text = ""): Promise<T | undefined> {
    if (choices.length <= MOST_CHOICES) return askQuestion(this.shell, { title, text, choices })
    const cleaned = choices.map((choice) => ({
      ...choice,
      title: cleanLine(choice.title),
      detail: choice.detail && cleanLine(choice.detail),
    }))
    return this.shell.dialogs.select(cleanLine(text ? `${title}. ${text}` : title), cleaned)
  }

  async chooseWith<T, S>(title: string, choices: readonly Choice<T>[], text: string, setting: Setting<S>) {
    let { value } = setting
    const onChange = (next: S) => {
      value = next
    }
    const shortcuts = Object.fromEntries(
      choices.flatMap(({ value }) => (typeof value === "boolean" ? [[value ? "y" : "n", value]] : [])),
    )
    const answer = await askQuestion(this.shell, { title, text, choices, setting: { ...setting, onChange } }, shortcuts)
    return answer === undefined ? undefined : { answer, setting: value }
  }

  ask(
    title: string,
    { placeholder, value }: { placeholder?: string; value?: string } = {},
  ): Promise<string | undefined> {
    const cleaned = { placeholder: placeholder && cleanLine(placeholder), value: value && cleanText(value) }
    return this.shell.dialogs.prompt(cleanLine(title), cleaned)
  }

  table<T>(table: LiveTable<T>) {
    return showTable(this.shell, table)
  }

  diff(title: string, patches: readonly Patch[]): Promise<void> {
    return showDiff(this.shell, title, patches)
  }

  edit(title: string, text: string): Promise<string | undefined> {
    return editText(this.shell, this, title, text)
  }

  rescue(text: string): string {
    return writePrivateFile("unconfirmed.md", text)
  }

  during<T>(stage: string, task: (progress: Progress) => Promise<T>, options?: { cancellable: boolean }): Promise<T> {
    const { page, shell } = this
    const controller = new AbortController()
    const { signal } = controller
    const cancel = options?.cancellable ? () => controller.abort() : undefined
    if (page) {
      const keys = this.commands().find(({ id }) => id === "back")?.keys
      const key = keys?.includes("escape") ? "esc" : keyFor(this.commands(), "back")
      return withSpinner(stage, task, {
        signal,
        wayOut: cancel && key && `${key} cancels`,
        show: (line) => page.showProgress(line, line ? cancel : undefined),
      })
    }
    if (cancel) return withSpinner(stage, task, { signal, wayOut: "esc cancels", show: waitingDialog(shell, cancel) })
    const timer = setTimeout(() => this.say(`${stage}…`), NOTICEABLE_MS)
    return task({ signal, detail() {} }).finally(() => clearTimeout(timer))
  }

  async goTo(session: string, prefill?: string): Promise<boolean> {
    this.page = undefined
    if (!(await enterSession(this.shell, session, prefill)))
      this.say("The prompt could not be filled in. The message is still in /tree, where y copies it.", "warning")
    return true
  }

  openScreen(session: string, pane: ScreenPane): boolean {
    if (pane.kind === "trees") {
      this.openTrees(session)
      return true
    }
    if (this.page?.session !== session) {
      const page: TreePage = new TreePage({
        sources: this.sources,
        session,
        commands: this.commands(),
        memory: viewFiles(globalFolder()),
        onRequest: (request) =>
          void this.carryOut(session, request).catch((error) => this.say(messageOf(error), "error")),
        onLeave: () => this.goBack(),
      })
      this.page = page
      this.goBack = showPage(this.shell, page, (isShown) => {
        if (isShown) this.page = page
        else if (this.page === page) this.page = undefined
        this.onScreen(this.page?.session)
      })
    }
    this.page.turnTo(pane)
    return true
  }

  private openTrees(session: string | undefined): void {
    if (this.showsTrees) return
    if (this.page) this.goBack()
    const page = new TreesPage({
      journals: this.sources.journals,
      session,
      commands: this.commands(),
      onGo: (target, query, first) =>
        void guarded(this.app, "trees", async (app) => {
          // On V1 the list would cover what is said on the way.
          this.goBack()
          await (await import("../app/worktrees/opening.ts")).visit(app, first, target)
          if (query) this.openScreen(target, { kind: "tree", query })
        }),
      onLeave: () => this.goBack(),
    })
    this.goBack = showPage(this.shell, page, (isShown) => {
      this.showsTrees = isShown
    })
  }

  private async carryOut(session: string, request: Request): Promise<void> {
    if (request.kind === "command") return runCommand(this.app, request.id, session)
    if (request.kind === "intent") return runIntent(this.app, session, request.intent)
    if (request.text === "") return this.say("There is no text to copy here.")
    const file = await copyText(request.text, (text) => this.shell.renderer.copyToClipboardOSC52(text))
    const size = `${formatTokens(request.text.length)} characters`
    this.say(
      file ? `Sent ${size} to the terminal's clipboard. If it has none, the text is in ${file}` : `Copied ${size}.`,
      "success",
    )
  }
}
