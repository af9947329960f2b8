import {
  type JournalLine,
  type Key,
  lineCounts,
  type NoteEdit,
  paragraphs,
  plural,
  type Session,
} from "../../core/index.ts"
import { type App, commit, lineBase } from "../app.ts"
import { Refusal } from "../errors.ts"
import type { Goal, Plan, SharedFiles, Swap } from "../files/port.ts"
import { differenceNote, planLines, warningLines } from "../files/wording.ts"
import type { Choice, Unasked } from "../ports.ts"
import { YES_OR_NO } from "../ports.ts"

/** What the user wants done with the files. `only` brings them and leaves the user where they are. */
export type FilesAnswer = "leave" | "bring" | "only" | "stop"

const MOST_LISTED = 200

/** A swap that the user is offered: what it would do to the disk, and their answer so far. */
export class SwapOffer {
  /** The first is the default. */
  private answers: readonly Choice<FilesAnswer>[] = []
  answer: FilesAnswer = "leave"
  private wasShown = false

  private constructor(
    private readonly app: App,
    private readonly here: Session,
    private readonly there: Session,
    private readonly files: SharedFiles,
    private readonly goal: Goal,
    public plan: Plan,
  ) {}

  /**
   * `undefined` where no files were saved for the goal. A fault of the store is told, and stops nothing else.
   * The swap is made in the folder of `there`.
   */
  static async of(app: App, here: Session, goal: Goal, there = here): Promise<SwapOffer | undefined> {
    const files = await app.journals.files(there.id)
    if (!files) return undefined
    const plan = await app.ui
      .during("comparing the files", () => files.preview(goal))
      .catch((error) => {
        if (!(error instanceof Refusal)) throw error
        return void app.ui.say(error.message, "warning")
      })
    return plan && new SwapOffer(app, here, there, files, goal, plan)
  }

  get differs(): boolean {
    return this.plan.files.length > 0 || this.plan.conflicts.length > 0
  }

  get writes(): boolean {
    return this.differs && (this.answer === "bring" || this.answer === "only")
  }

  get listing(): string {
    return planLines(this.plan, MOST_LISTED).join("\n")
  }

  /** Sets what the dialog's line about files cycles through. Conflict markers are never the default. */
  offering(titles: Partial<Record<FilesAnswer, string>>): this {
    const hasConflicts = this.plan.conflicts.length > 0
    const marked = (value: string) => (hasConflicts && value !== "leave" ? ", with conflict markers" : "")
    const given = Object.entries(titles).map(([value, title]) => ({
      value: value as FilesAnswer,
      title: title + marked(value),
    }))
    const stop = { value: "stop" as const, title: "stop at the conflicts, and change nothing" }
    this.answers = hasConflicts && given[0]?.value !== "leave" ? [stop, ...given] : given
    this.answer = this.answers[0]?.value ?? "leave"
    return this
  }

  /** For a user who has answered with a flag, and so is shown no line. */
  answered(answer: FilesAnswer): void {
    this.answer = answer
    this.wasShown = true
  }

  /** A flow's own question, with the list of files and their line added where the disk differs. */
  async choose<T>(title: string, choices: readonly Choice<T>[], text = "", unasked?: Unasked<T>) {
    const { ui } = this.app
    if (!this.differs) return ui.choose(title, choices, text, unasked)
    const doing = this.goal.kind === "undo" ? "Writing" : "Bringing"
    const list = [`${doing} the files would change:`, ...planLines(this.plan).map((line) => `  ${line}`)].join("\n")
    const setting = { name: "Files", key: "f", choices: this.answers, value: this.answer }
    const picked = await ui.chooseWith(title, choices, paragraphs(list, text), setting, unasked)
    this.wasShown ||= picked !== undefined
    if (picked) this.answer = picked.setting
    return picked?.answer
  }

  async confirm(title: string, text: string, unasked?: Unasked<boolean>): Promise<boolean> {
    if (!this.differs) return this.app.ui.confirm(title, text, unasked)
    return (await this.choose(title, YES_OR_NO, text, unasked)) ?? false
  }

  /** A reply or the user may have written more since the list was shown. False calls the action off. */
  async stillHolds(): Promise<boolean> {
    // Saving a record in the editor confirms the record, and no list of files.
    if (this.differs && !this.wasShown && !(await this.confirm("Go on, with these files?", ""))) return false
    const plan = this.answer === "stop" ? undefined : await this.files.preview(this.goal)
    if (!plan || plan.id === this.plan.id) return true
    this.plan = plan
    const markers = plan.conflicts.length > 0 ? ", with conflict markers" : ""
    return !this.writes || this.app.ui.confirm(`The files have changed since. Write these${markers}?`, this.listing)
  }

  /**
   * Writes the files if the user said so, and then runs `act`, so that a refusal leaves everything as it was. The swap
   * is journaled as a part of the line that `act` gives, or else as an action of its own in `act`'s session.
   */
  async carryOut(label: string, act?: () => Promise<Acted>): Promise<void> {
    const { app, here } = this
    const swap = await this.swap(label)
    let acted: Acted | undefined
    try {
      acted = await act?.()
    } finally {
      const { session = here.id, line, reversed } = acted ?? {}
      const base = { sessionID: session, tip: null, edits: [] }
      const fromSessionID = session === here.id || line ? undefined : here.id
      const data = swap && { ...base, swap: swap.id, label, partOf: line?.id, reversed, fromSessionID }
      if (data) await commit(app, { type: "files.swapped", data })
      else if (acted && this.differs) await commit(app, { type: "files.left", data: base })
      if (this.answer === "only") await markLeft(app, here)
    }
  }

  /** OpenCode's snapshots give no state to compare with at the next prompt, so there the model is told at once. */
  noteNow(after: Key | null): NoteEdit[] {
    return this.goal.kind === "host" && !this.writes ? differenceNote(this.plan, after) : []
  }

  /** A sentence for after `carryOut`, or nothing. */
  get outcome(): string {
    const { files, conflicts } = this.plan
    if (!this.writes) return ""
    // With --apply nobody has seen the list.
    const unseen = this.app.ui.actor === "tui" && this.wasShown ? [] : warningLines(this.plan)
    const left = conflicts.length > 0 ? ` Resolve ${plural(conflicts.length, "conflict")} by hand.` : ""
    return [`Changed ${plural(files.length, "file")} on disk (${lineCounts(files)}).${left}`, ...unseen].join("\n")
  }

  private async swap(label: string): Promise<Swap | undefined> {
    const { app, here, files, goal, plan, answer } = this
    if (answer === "stop") throw new Refusal("Stopped at the conflicts. Nothing was changed.")
    const consent = { session: here.id, label, plan: plan.id, markers: true, filesOnly: answer === "only" }
    // With nothing to write, the store still has to learn whose files the disk now holds.
    if (!this.differs) return isMove(goal) ? undefined : files.apply(goal, consent).catch(() => undefined)
    if (!this.writes) return undefined
    await refuseIfReverted(app, this.there)
    return app.ui.during("writing the files", () => files.apply(goal, consent))
  }
}

export interface Acted {
  /** Where the action leaves the user, or whose line it is. */
  readonly session: string
  readonly line?: Pick<JournalLine, "id">
  /** The swap takes back the files of `line`. */
  readonly reversed?: boolean
}

const isMove = ({ kind }: Goal) => kind === "place" || kind === "host"

const markLeft = (app: App, here: Session) => commit(app, { type: "files.left", data: lineBase(here) })

/** OpenCode's own redo would write over what a swap put there, and keep no copy. */
async function refuseIfReverted({ host, journals }: App, here: Session): Promise<void> {
  const reverted = (await host.sessions(here.id)).filter(({ revertedFrom }) => revertedFrom)
  // A swap writes in the whole repository, whichever of its folders a session runs in.
  const status = reverted.length > 0 ? await (await journals.files(here.id))?.status() : undefined
  const isReached = (directory?: string) =>
    directory === here.info?.directory || (status?.available && `${directory}/`.startsWith(`${status.root}/`))
  const pending = reverted.find(({ directory }) => isReached(directory))
  if (pending)
    throw new Refusal(
      `No files were written, since "${pending.title}" has a pending OpenCode undo. Run /redo or send a message there first.`,
    )
}
