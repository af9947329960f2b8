import type { App } from "../app/app.ts"
import { runCommand, runIntent } from "../app/commands/run.ts"
import { messageOf } from "../app/errors.ts"
import type { Choice, Progress, Tone, Ui } from "../app/ports.ts"
import { cleanLine, cleanText } from "../core/clean.ts"
import type { CommandInfo } from "../core/command.ts"
import { formatTokens } from "../core/format.ts"
import type { ScreenPane } from "../core/scene.ts"
import { keyFor } from "../view/text/keys.ts"
import { askQuestion } from "./dialogs/question.ts"
import { waitingDialog } from "./dialogs/waiting.ts"
import { editText } from "./editing.ts"
import { enterSession } from "./navigate.ts"
import { Page, type PageOptions } from "./page.ts"
import { narrate } from "./progress.ts"
import type { Sources } from "./scene-feed.ts"
import type { Shell } from "./shell.ts"
import { copyText } from "./system/clipboard.ts"
import { writePrivateFile } from "./system/private-file.ts"
import { toast } from "./toast.ts"

/** More answers than this go to the host's own list, which can be filtered. */
const MOST_CHOICES = 9
/** A stage that is over sooner is not worth a toast. */
const NOTICEABLE_MS = 500

/** The user of a TUI, as flows see them. */
export class TuiUi implements Ui {
  readonly canAsk = true
  readonly app: App
  private page: Page | undefined

  constructor(
    private readonly shell: Shell,
    private readonly sources: Sources,
    private readonly commands: () => readonly CommandInfo[],
  ) {
    this.app = { ...sources, ui: this }
  }

  /** A command from the prompt or the palette, which may be open over the screen. */
  async run(id: string, args: string): Promise<void> {
    const session = this.page?.session ?? this.shell.session()
    if (session === undefined) return this.say("Open a session first.", "warning")
    await runCommand(this.app, id, session, args)
  }

  /** V1 draws no toast over a plugin's page. */
  say(text: string, tone: Tone = "info"): void {
    if (this.page) this.page.say(text, tone)
    else toast(this.shell, text, tone)
  }

  async show(title: string, text: string): Promise<void> {
    await askQuestion(this.shell, { title, text, choices: [] })
  }

  async confirm(title: string, text: string): Promise<boolean> {
    const choices = [
      { value: true, title: "Yes" },
      { value: false, title: "No" },
    ]
    return (await askQuestion(this.shell, { title, text, choices }, { y: true, n: false })) ?? false
  }

  choose<T>(title: string, choices: readonly Choice<T>[], text = ""): Promise<T | undefined> {
    if (choices.length <= MOST_CHOICES) return askQuestion(this.shell, { title, text, choices })
    const cleaned = choices.map((choice) => ({ ...choice, title: cleanLine(choice.title) }))
    return this.shell.dialogs.select(cleanLine(text ? `${title}. ${text}` : title), cleaned)
  }

  ask(title: string, options: { placeholder?: string; value?: string } = {}): Promise<string | undefined> {
    return this.shell.dialogs.prompt(cleanLine(title), { ...options, value: options.value && cleanText(options.value) })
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
      return narrate(stage, task, {
        signal,
        wayOut: cancel && key && `${key} cancels`,
        show: (line) => page.showProgress(line, line ? cancel : undefined),
      })
    }
    if (cancel) return narrate(stage, task, { signal, wayOut: "esc cancels", show: waitingDialog(shell, cancel) })
    const timer = setTimeout(() => this.say(`${stage}…`), NOTICEABLE_MS)
    return task({ signal, detail() {} }).finally(() => clearTimeout(timer))
  }

  async goTo(session: string, prefill?: string): Promise<void> {
    this.page = undefined
    if (!(await enterSession(this.shell, session, prefill)))
      this.say("The prompt could not be filled in. The message is still in /tree, where y copies it.", "warning")
  }

  openScreen(session: string, pane: ScreenPane): void {
    if (this.page?.session !== session) {
      const page: Page = new Page({
        shell: this.shell,
        sources: this.sources,
        session,
        commands: this.commands(),
        onEffect: (effect) => void this.carryOut(session, effect).catch((error) => this.say(messageOf(error), "error")),
        onClose: () => {
          if (this.page === page) this.page = undefined
        },
      })
      this.page = page
    }
    this.page.turnTo(pane)
  }

  private async carryOut(session: string, effect: Parameters<PageOptions["onEffect"]>[0]): Promise<void> {
    if (effect.kind === "command") return runCommand(this.app, effect.id, session)
    if (effect.kind === "intent") return runIntent(this.app, session, effect.intent)
    if (effect.text === "") return this.say("There is no text to copy here.")
    const file = await copyText(effect.text, (text) => this.shell.renderer.copyToClipboardOSC52(text))
    const size = `${formatTokens(effect.text.length)} characters`
    this.say(
      file ? `Sent ${size} to the terminal's clipboard. If it has none, the text is in ${file}` : `Copied ${size}.`,
      "success",
    )
  }
}
