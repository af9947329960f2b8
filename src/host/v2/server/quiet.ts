/**
 * V2 cannot store a message without running the session: it only parks one in the inbox, to be delivered by the next
 * run. So whenever a run has nothing new but messages of ours, it is stopped before its request goes out.
 */
import { ANSWER_MARK, splitCopy } from "../../../core/transcript/copy.ts"
import type { Entry } from "../../../core/transcript/entry.ts"
import { isOurs, isPartedCopy } from "../entries.ts"
import type { Row, SessionApi } from "../types.ts"
import { answerPrompt } from "./answer-prompt.ts"

/** Whether the model has something to answer if our messages are left aside. `undefined` right after a compaction. */
export function awaitsReply(rows: readonly Row[]): boolean | undefined {
  for (let index = rows.length - 1; index >= 0; index--) {
    const row = rows[index] as Row
    if (row.type === "idle") return false
    if (row.type === "compaction" && row.status === "completed") return undefined
    if (row.type === "assistant") {
      return row.finish !== "stop" || row.content.some((part) => part.type === "tool" && !part.executed)
    }
    // The output of a user's shell command is parked as ours are, and asks for no reply either.
    const isInput = row.type === "user" || row.type === "skill" || row.type === "synthetic"
    if (isPartedCopy(rows[index - 1], row)) index--
    else if (isInput && !isOurs(row) && row.metadata?.source !== "shell") return true
  }
  return false
}

export class QuietPosts {
  /** Messages being committed, whose run is stopped whatever else it delivers before them. */
  private readonly committing = new Set<string>()
  /** Sessions that were compacted in the middle of a turn, which must go on. */
  private readonly midTurn = new Set<string>()

  /** Sessions whose next answer is for a TUI, which would draw a waiting prompt as a bare mark and a spinner. */
  readonly askedInTui = new Set<string>()

  constructor(private readonly api: SessionApi) {}

  /** Shown at once, and stored by the session's next run. */
  async answer(sessionID: string, text: string): Promise<void> {
    const { revert } = await this.api.get({ sessionID })
    const isForTui = this.askedInTui.delete(sessionID)
    // Behind OpenCode's own pending undo it would not show. A command's only other way to speak is to fail.
    if (revert) throw new Error(`${ANSWER_MARK} ${text}`)
    if (!isForTui) await this.api.prompt({ sessionID, ...answerPrompt(text), resume: false })
    // The TUI shows this one.
    await this.api.synthetic({ sessionID, text: ANSWER_MARK, description: text, resume: false })
  }

  /** Stores a message in an idle session now, so that it has its final key and a fork copies it. */
  async commit(sessionID: string, text: string): Promise<void> {
    const id = `msg_${crypto.randomUUID().replaceAll("-", "")}`
    this.committing.add(id)
    try {
      await this.api.synthetic({ sessionID, id, text, description: splitCopy(text).shown })
      await this.api.wait({ sessionID })
    } finally {
      this.committing.delete(id)
    }
  }

  /** Before a turn's request. Returns whether the run was stopped. */
  async guardTurn(session: string, last: Entry | undefined): Promise<boolean> {
    const midTurn = this.midTurn.delete(session)
    if (last?.kind !== "copy") return false
    if (!this.committing.has(last.id) && (awaitsReply(await this.api.context({ sessionID: session })) ?? midTurn)) {
      return false
    }
    await this.stop(session, last.id)
    return true
  }

  /** Before a compaction's request: one that only a message of ours set off can wait for the next real turn. */
  async guardCompaction(session: string, rows: readonly Row[]): Promise<boolean> {
    // An automatic compaction may have no row yet.
    const newest = rows.at(-1)
    const manual = newest?.type === "compaction" && newest.status === "running" && newest.reason === "manual"
    const last = rows.findLast((row) => row.type !== "compaction" && row.type !== "system")
    const owed = awaitsReply(rows) ?? this.midTurn.has(session)
    if (!manual && last && isOurs(last) && (!owed || this.committing.has(last.id))) {
      await this.stop(session, last.id)
      return true
    }
    if (owed) this.midTurn.add(session)
    else this.midTurn.delete(session)
    return false
  }

  /** An interrupt leaves queued prompts waiting. Posting a stored message again adds nothing, but wakes the session. */
  private async stop(sessionID: string, stored: string): Promise<void> {
    const wake = !this.committing.has(stored)
    await this.api.interrupt({ sessionID, resume: true })
    if (wake) await this.api.synthetic({ sessionID, id: stored, text: ANSWER_MARK })
  }
}
