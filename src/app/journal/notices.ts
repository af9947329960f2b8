import * as z from "zod/mini"
import { quietly, shortHash } from "../../core/index.ts"

export const NoticeSchema = z.object({
  id: z.string().check(z.regex(/^\w+$/)),
  /** Absent when it is about the server half as a whole. */
  session: z.optional(z.string()),
  directory: z.string(),
  text: z.string(),
  /** When it last happened. */
  at: z.number(),
  /** Set for a fault, which the doctor lists also after the user was told. */
  cause: z.optional(z.string()),
  /** The answer to a command may have gone to a script, so only a TUI settles a notice. */
  shownIn: z.optional(z.enum(["command", "tui"])),
})

/** Something that the server half has to tell the user, who may not be looking. */
export type Notice = z.infer<typeof NoticeSchema>

export interface NoticeStore {
  all(): Notice[]
  save(notice: Notice): void
  remove(id: string): void
}

const KEPT_MS = 7 * 86_400_000
const MOST_KEPT = 100

/** Keeps notices until someone has seen them, and faults for a week. It never throws: it is where faults end up. */
export class Notices {
  /** A full disk is a likely reason for a notice, so these wait in memory. */
  private readonly unsaved = new Map<string, Notice>()

  constructor(private readonly store: NoticeStore) {}

  /** Oldest first. */
  all(): Notice[] {
    const saved = this.store.all().filter(({ id }) => !this.unsaved.has(id))
    const notices = [...saved, ...this.unsaved.values()].sort((a, b) => a.at - b.at)
    const since = Date.now() - KEPT_MS
    const kept = notices.filter(({ at }) => at > since).slice(-MOST_KEPT)
    for (const notice of notices) if (!kept.includes(notice)) this.remove(notice)
    return kept
  }

  /** A repeat only moves the time, and is not shown again. */
  add(about: Omit<Notice, "id" | "at">, isRepeat: boolean): void {
    const subject = JSON.stringify([about.session ?? about.directory, about.text])
    const id = shortHash(subject, 16)
    const earlier = this.all().find((notice) => notice.id === id)
    this.save({ ...about, id, at: Date.now(), shownIn: isRepeat ? (earlier ? earlier.shownIn : "tui") : undefined })
  }

  markShown(notice: Notice, shownIn: "command" | "tui"): void {
    if (shownIn === "tui" && notice.cause === undefined) this.remove(notice)
    else this.save({ ...notice, shownIn })
  }

  remove({ id }: Notice): void {
    this.unsaved.delete(id)
    // It is shown once more, at worst.
    quietly(() => this.store.remove(id))
  }

  private save(notice: Notice): void {
    try {
      this.store.save(notice)
      this.unsaved.delete(notice.id)
    } catch {
      this.unsaved.set(notice.id, notice)
    }
  }
}
