import { isDeepStrictEqual } from "node:util"
import type { Message as Info, Part } from "@opencode-ai/sdk/v2"
import type { Entry } from "../../core/transcript/entry.ts"
import { toEntries } from "./entries.ts"
import { type Message, summaryOf } from "./message.ts"

/** Stored messages with their entries. A change translates again only from the start of its turn. */
export class LiveTranscript {
  /** How many messages events have added since the end was last compared with storage. */
  unchecked = 0
  private translated: readonly Entry[] = []
  private firstChanged = 0
  private readonly changed = new Set<string>()

  constructor(private readonly messages: Message[]) {}

  putInfo(info: Info): void {
    // New messages belong at or near the end.
    const at = this.messages.findLastIndex((message) => !comesAfter(message.info, info))
    const known = this.messages[at]
    if (known?.info.id === info.id) {
      known.info = info
      // All that the host changes in a user message is its diff summary, which no entry holds.
      if (info.role === "assistant") this.touch(at)
    } else {
      this.messages.splice(at + 1, 0, { info, parts: [] })
      this.touch(at + 1)
      this.unchecked++
    }
  }

  remove(id: string): void {
    const at = this.indexOf(id)
    if (at < 0) return
    this.touch(at)
    this.messages.splice(at, 1)
  }

  putPart(part: Part): void {
    this.editParts(part.messageID, (parts) =>
      [...parts.filter(({ id }) => id !== part.id), part].sort((a, b) => (a.id < b.id ? -1 : 1)),
    )
  }

  removePart(messageID: string, partID: string): void {
    this.editParts(messageID, (parts) => parts.filter(({ id }) => id !== partID))
  }

  append(messageID: string, partID: string, delta: string): void {
    this.editParts(messageID, (parts) =>
      parts.map((part) => {
        const streams = part.id === partID && (part.type === "text" || part.type === "reasoning") && !part.time?.end
        return streams ? { ...part, text: part.text + delta } : part
      }),
    )
  }

  /** The entries, with the `newest` stored messages as they were fetched. `undefined` unless those are the known ones. */
  endingWith(newest: readonly Message[], isAll: boolean): readonly Entry[] | undefined {
    const at = isAll ? 0 : this.indexOf(newest[0]?.info.id ?? "")
    const known = at < 0 ? [] : this.messages.slice(at)
    if (known.length !== newest.length || known.some(({ info }, place) => info.id !== newest[place]?.info.id))
      return undefined
    if (isDeepStrictEqual(toEntries(known), toEntries(newest))) {
      this.unchecked = 0
      return this.entries()
    }
    // Events that are on their way will change these again, so the fetched ones go into a copy, and stay unchecked.
    const copy = new LiveTranscript([...this.messages.slice(0, at), ...newest])
    copy.translated = this.entries()
    copy.firstChanged = at
    for (const { info } of newest) copy.changed.add(info.id)
    return copy.entries()
  }

  entries(): readonly Entry[] {
    if (this.firstChanged === Number.POSITIVE_INFINITY) return this.translated
    const from = this.restartPoint()
    const since = from === 0 ? Number.NEGATIVE_INFINITY : (this.messages[from]?.info.time.created ?? 0)
    const keep = this.translated.findLastIndex((entry) => entry.created < since) + 1
    const before = new Map(this.translated.slice(keep).map((entry) => [entry.id, entry]))
    const fresh = toEntries(this.messages.slice(from)).map((entry) => {
      const old = before.get(entry.id)
      return old && this.isUnchanged(old, entry) ? old : entry
    })
    this.translated = this.translated.slice(0, keep).concat(fresh)
    this.firstChanged = Number.POSITIVE_INFINITY
    this.changed.clear()
    return this.translated
  }

  /** A compaction and a step's status also depend on other messages. */
  private isUnchanged(old: Entry, entry: Entry): boolean {
    if (entry.kind === "compaction") return isDeepStrictEqual(old, entry)
    return old.key === entry.key && !this.changed.has(entry.id) && statusOf(old) === statusOf(entry)
  }

  /** Where translation gives what it would from the top: at a user message, with no tie and no compaction cut. */
  private restartPoint(): number {
    const { messages } = this
    // The step before a change can change too: it is no longer the running one, or is so again.
    let from = messages.findLastIndex(({ info }, index) => index < this.firstChanged && info.role === "assistant")
    const startsClean = (at: number) =>
      messages[at]?.info.role === "user" && messages[at].info.time.created !== messages[at - 1]?.info.time.created
    while (from > 0 && !startsClean(from)) from--
    const compacts = ({ info, parts }: Message) => summaryOf(info) || parts.some((part) => part.type === "compaction")
    // The prompt right after a summary may be the host's repeat, which only the compaction tells.
    return from <= 0 || messages.slice(from - 1).some(compacts) ? 0 : from
  }

  private editParts(messageID: string, edit: (parts: Part[]) => Part[]): void {
    const at = this.indexOf(messageID)
    const message = this.messages[at]
    if (!message) return
    message.parts = edit(message.parts)
    this.touch(at)
  }

  private indexOf(id: string): number {
    return this.messages.findLastIndex(({ info }) => info.id === id)
  }

  private touch(at: number): void {
    const { info } = this.messages[at] as Message
    this.firstChanged = Math.min(this.firstChanged, at)
    this.changed.add(info.id)
  }
}

const comesAfter = (a: Info, b: Info): boolean =>
  a.time.created === b.time.created ? a.id > b.id : a.time.created > b.time.created

const statusOf = (entry: Entry) => entry.kind === "step" && entry.status
