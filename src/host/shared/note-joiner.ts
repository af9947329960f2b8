import type { Entry, NoteEntry } from "../../core/transcript/entry.ts"

/** How a message ends: as the user's, with a tool's result, or as a reply with no calls. */
export type Role = "user" | "result" | "reply"

export interface NoteWriter<Message> {
  /** `undefined` for a message that takes no turn, or that the host will leave out. */
  roleOf(message: Message): Role | undefined
  /** Adds text to a user message, or after a result. */
  join(message: Message, text: string, side: "before" | "after"): Message
  /** `at` is its place in the request. */
  message(role: "user" | "assistant", text: string, at: number): Message
}

const LEFT_OUT = "[Part of the conversation is left out here.]"

/**
 * Puts notes into a request without changing whose turn it is. Some routes refuse two user messages in a row, or one
 * after a result. There it also costs older Claude models their thinking, and Copilot counts it as a prompt.
 *
 *     before the gap    after it    the notes
 *     user or result    step        end the message before
 *     user or result    user        stand in for the reply that we hid, as the model's message
 *     reply             user        begin the message after
 *     reply             step        stand in for the prompt that we hid, as the user's message
 */
export class NoteJoiner<Message> {
  private notes: NoteEntry[] = []
  private hidden: { user?: boolean; step?: boolean } | undefined
  /** The place of the last of the session's own messages. Another plugin's may not be there next time. */
  private last = -1
  private lastRole: Role = "reply"

  constructor(
    private readonly sent: Message[],
    private readonly writer: NoteWriter<Message>,
  ) {}

  add(note: NoteEntry): void {
    this.notes.push(note)
  }

  skip(entry: Entry | undefined): void {
    if (entry?.kind === "user" || entry?.kind === "step") this.hidden = { ...this.hidden, [entry.kind]: true }
  }

  /** The messages of `sent` from `start` on are those of the next entry. */
  wrote(start: number): void {
    const { sent, writer } = this
    const role = start < sent.length ? writer.roleOf(sent.at(-1) as Message) : undefined
    if (!role) return
    if (this.notes.length > 0 || this.hidden)
      this.fillGap(writer.roleOf(sent[start] as Message) === "user" ? start : undefined)
    this.last = sent.length - 1
    this.lastRole = role
  }

  finish(): void {
    this.hidden = undefined
    this.fillGap(undefined)
  }

  /** `nextUser` is the place of the message after the gap, if that is the user's. */
  private fillGap(nextUser: number | undefined): void {
    const { sent, writer, last, lastRole, notes, hidden } = this
    this.notes = []
    this.hidden = undefined
    const textOf = (some: readonly NoteEntry[]) => some.map((note) => note.text).join("\n\n")
    const join = (at: number, some: readonly NoteEntry[], side: "before" | "after") => {
      if (some.length > 0) sent[at] = writer.join(sent[at] as Message, textOf(some), side)
    }
    const insert = (role: "user" | "assistant", some: readonly NoteEntry[]) =>
      sent.splice(last + 1, 0, writer.message(role, textOf(some) || LEFT_OUT, last + 1))

    if (lastRole === "reply") {
      if (nextUser !== undefined) join(nextUser, notes, "before")
      else if (notes.length > 0 || hidden?.user) insert("user", notes)
    } else if (nextUser === undefined) join(last, notes, "after")
    else {
      // A reminder stays where it was first sent, and a record is the user's word.
      const {
        before = [],
        between = [],
        after = [],
      } = Object.groupBy(notes, (note) =>
        note.isReminder ? "before" : note.historic && hidden?.step ? "between" : "after",
      )
      join(last, before, "after")
      join(nextUser, after, "before")
      if (hidden?.step) insert("assistant", between)
    }
  }
}
