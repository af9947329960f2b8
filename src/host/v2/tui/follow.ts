import { coalesced } from "../../../core/tasks.ts"
import type { Entry } from "../../../core/transcript/entry.ts"
import { EntryList } from "../entries.ts"
import { type HostEvent, type Row, type StepRow, sessionOf, type TuiContext } from "../types.ts"
import { parkedCopies, type RowReader, unlessSame, withParked } from "./transcript.ts"

const COALESCE_MS = 40

/** Events that change no stored row. */
const IRRELEVANT = /\.(delta|progress|viewed|renamed|updated|status|idle|recorded|deleted)$/

/**
 * Follows one session. An event only says that something changed: the newest rows are then read again, which no lost
 * or repeated event can put wrong. Streamed text is not stored until its part ends, so that alone comes from events.
 */
export class Follower {
  private rows: readonly Row[] | undefined
  private parked: readonly Row[] = []
  private readonly translated = new WeakMap<Row, Entry>()
  /** By step, kind and ordinal. */
  private readonly streamed = new Map<string, string>()
  private stale = true
  private stopped = false
  private readonly unlisten: () => void

  constructor(
    private readonly ctx: TuiContext,
    private readonly reader: RowReader,
    private readonly session: string,
    private readonly listener: (entries: readonly Entry[]) => void,
    private readonly onError: (error: unknown) => void,
  ) {
    this.unlisten = ctx.data.listen(({ details }) => this.notice(details))
    this.refresh()
  }

  stop(): void {
    this.stopped = true
    this.unlisten()
  }

  private notice(event: HostEvent): void {
    if (event.type === "server.connected") this.stale = true
    else if (sessionOf(event) !== this.session) return
    else if (event.type === "session.text.delta" || event.type === "session.reasoning.delta") {
      const { assistantMessageID, ordinal, delta } = event.data
      const part = partName(assistantMessageID, event.type === "session.text.delta" ? "text" : "reasoning", ordinal)
      this.streamed.set(part, (this.streamed.get(part) ?? "") + delta)
    } else if (IRRELEVANT.test(event.type)) return
    else {
      if (event.type === "session.step.started") this.streamed.clear()
      this.stale = true
    }
    this.refresh()
  }

  private readonly refresh = coalesced(
    async () => {
      if (this.stale && !this.stopped) await this.read()
      if (!this.stopped) this.listener(this.entries())
      await Bun.sleep(COALESCE_MS)
    },
    (error) => {
      this.stale = true
      if (!this.stopped) this.onError(error)
    },
  )

  private async read(): Promise<void> {
    this.stale = false
    const parked = await parkedCopies(this.ctx.client, this.session)
    this.rows = await this.reader.stored(this.session, this.rows)
    this.parked = unlessSame(parked, this.parked)
  }

  private entries(): readonly Entry[] {
    const list = new EntryList(this.translated)
    for (const row of withParked(this.rows ?? [], this.parked)) {
      list.add(row.type === "assistant" && row.time.completed === undefined ? this.withStreamed(row) : row)
    }
    return list.entries
  }

  private withStreamed(step: StepRow): StepRow {
    const ordinals = { text: 0, reasoning: 0 }
    const content = step.content.map((part) => {
      if (part.type === "tool") return part
      const text = this.streamed.get(partName(step.id, part.type, ordinals[part.type]++))
      return text && !part.text ? { ...part, text } : part
    })
    return content.some((part, index) => part !== step.content[index]) ? { ...step, content } : step
  }
}

const partName = (step: string, kind: string, ordinal: number): string => `${step} ${kind} ${ordinal}`
