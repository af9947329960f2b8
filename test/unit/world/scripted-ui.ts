import type { Choice, Progress, Setting, Tone, Ui } from "../../../src/app/ports.ts"
import { withGlyph } from "../../../src/core/format.ts"
import type { ScreenPane } from "../../../src/core/screen.ts"

export const ESC = undefined

export interface Question {
  readonly kind: "confirm" | "choose" | "ask" | "edit"
  readonly title: string
  readonly text: string
  readonly choices: readonly string[]
}

/** `true` or `false` for a confirmation, the start of a choice's title, a text, `ESC`, or a function that gives one. */
export type Answer = string | boolean | undefined | ((question: Question) => unknown)

/** A user who gives the answers that they were handed, and remembers all that they were shown. */
export class ScriptedUi implements Ui {
  readonly actor = "tui"
  readonly mayStopReply = true
  answers: Answer[] = []
  /** Answers whatever `answers` does not. */
  otherwise: ((question: Question) => unknown) | undefined
  /** Questions that had no answer left, and choices that were not on offer. */
  readonly surprises: string[] = []
  readonly questions: Question[] = []
  readonly said: { text: string; tone?: Tone }[] = []
  readonly stages: string[] = []
  readonly rescued: string[] = []
  readonly screens: ScreenPane[] = []
  session = ""
  prefill: string | undefined
  private running: AbortController | undefined

  constructor(private readonly log: string[]) {}

  requireUser() {}

  say(text: string, tone?: Tone, glyph?: string) {
    this.said.push({ text: withGlyph(text, glyph), tone })
  }

  async show(title: string, text: string) {
    this.say(`${title}\n${text}`)
  }

  async confirm(title: string, text: string) {
    return (await this.answer({ kind: "confirm", title, text, choices: [] })) === true
  }

  async choose<T>(title: string, choices: readonly Choice<T>[], text = "") {
    const answer = await this.answer({ kind: "choose", title, text, choices: choices.map((choice) => choice.title) })
    if (answer === ESC) return undefined
    const choice = choices.find((candidate) => candidate.title.startsWith(String(answer)))
    if (!choice) this.surprises.push(`"${title}" does not offer "${answer}"`)
    return choice?.value
  }

  async chooseWith<T, S>(title: string, choices: readonly Choice<T>[], text: string, setting: Setting<S>) {
    const answer = await this.choose(title, choices, text)
    return answer === undefined ? undefined : { answer, setting: setting.value }
  }

  async ask(title: string, { value = "" } = {}) {
    return (await this.answer({ kind: "ask", title, text: value, choices: [] })) as string | undefined
  }

  async edit(title: string, text: string) {
    return (await this.answer({ kind: "edit", title, text, choices: [] })) as string | undefined
  }

  rescue(text: string) {
    return `/tmp/draft-${this.rescued.push(text)}.md`
  }

  during<T>(stage: string, task: (progress: Progress) => Promise<T>) {
    this.stages.push(stage)
    this.running = new AbortController()
    return task({ signal: this.running.signal, detail: (text) => this.stages.push(text) })
  }

  pressEsc() {
    this.running?.abort()
  }

  async goTo(session: string, prefill?: string) {
    this.log.push("goTo")
    this.session = session
    this.prefill = prefill
    return true
  }

  openScreen(_session: string, pane: ScreenPane) {
    this.screens.push(pane)
    return true
  }

  private answer(question: Question): unknown {
    this.questions.push(question)
    if (this.answers.length === 0 && this.otherwise) return this.otherwise(question)
    if (this.answers.length === 0) this.surprises.push(`No answer for "${question.title}": ${question.text}`)
    const answer = this.answers.shift()
    return typeof answer === "function" ? answer(question) : answer
  }
}
