import QuickLRU from "quick-lru"
import { stopTogether } from "../../core/tasks.ts"
import { type Entry, windowOf } from "../../core/transcript/entry.ts"
import type { Api } from "./api.ts"
import { toEntries } from "./entries.ts"
import { LiveTranscript } from "./live-transcript.ts"

const COALESCE_MS = 30

/** Fetched beyond those that events have brought since the last look, to see that they join up. */
const OVERLAP = 12
/** Pauses before another look, for events that are on their way. */
const EVENT_PATIENCE_MS = [5, 100]

/** Reads transcripts. Of a session that is followed, it fetches only the newest messages. */
export class Transcripts {
  private readonly watched = new Map<string, Following>()
  private readonly kept = new QuickLRU<string, Following>({ maxSize: 4, onEviction: (_, old) => old.stop() })

  constructor(private readonly api: Api) {}

  /** See `LiveHost.follow`. */
  watch(session: string, listener: Listener, onError: (error: unknown) => void): () => void {
    const following = follow(this.api, session, listener, onError)
    this.watched.set(session, following)
    return () => {
      following.stop()
      if (this.watched.get(session) === following) this.watched.delete(session)
    }
  }

  async read(session: string): Promise<readonly Entry[]> {
    const following = this.watched.get(session)
    return (await following?.current()) ?? toEntries(await this.api.messages(session))
  }

  /** Reads a session and follows it from then on, for as long as it is among the last few to be read. */
  async keep(session: string): Promise<readonly Entry[]> {
    const following = this.kept.get(session) ?? follow(this.api, session, undefined, () => {})
    this.kept.set(session, following)
    return (await following.current()) ?? toEntries(await this.api.messages(session))
  }

  /** A request's window comes straight from storage, so it shows an old message that another process has deleted. */
  compare(session: string, window: readonly Entry[]): void {
    const following = this.kept.peek(session)
    const known = windowOf(following?.known() ?? [])
    if (!known.some(({ id }, at) => at < window.length && id !== window[at]?.id)) return
    following?.stop()
    this.kept.delete(session)
  }
}

type Listener = (entries: readonly Entry[]) => void

interface Following {
  /**
   * Events may lag, and another process on the same database sends none. So the messages since the last look are
   * fetched, and everything if they are not the ones that events told of. `undefined` if that fails.
   */
  current(): Promise<readonly Entry[] | undefined>
  /** By events alone. */
  known(): readonly Entry[] | undefined
  stop(): void
}

/** Fetches a transcript once and then keeps it current from events. */
function follow(
  api: Api,
  session: string,
  listener: Listener | undefined,
  onError: (error: unknown) => void,
): Following {
  type Change = (transcript: LiveTranscript) => void
  let transcript: LiveTranscript | undefined
  /** What happened while a fetch was under way, which may or may not be in it. */
  let backlog: Change[] | undefined
  let isStopped = false
  let timer: ReturnType<typeof setTimeout> | undefined

  function report() {
    timer = undefined
    try {
      if (transcript) listener?.(transcript.entries())
    } catch (error) {
      onError(error)
    }
  }

  async function load() {
    const missed: Change[] = []
    backlog = missed
    try {
      const messages = await api.messages(session)
      if (backlog !== missed) return
      transcript = new LiveTranscript(messages)
      for (const change of missed) change(transcript)
      report()
    } catch (error) {
      if (backlog === missed) onError(error)
    } finally {
      if (backlog === missed) backlog = undefined
    }
  }

  function record(sessionID: string, change: Change) {
    if (sessionID !== session) return
    backlog?.push(change)
    if (!transcript) return
    change(transcript)
    if (listener) timer ??= setTimeout(report, COALESCE_MS)
  }

  const unsubscribe = stopTogether(
    api.on("message.updated", ({ properties: { info } }) => record(info.sessionID, (it) => it.putInfo(info))),
    api.on("message.removed", ({ properties: p }) => record(p.sessionID, (it) => it.remove(p.messageID))),
    api.on("message.part.updated", ({ properties }) => {
      // Copied now, since the TUI's own store adds deltas to the same object.
      const part = { ...properties.part }
      record(part.sessionID, (it) => it.putPart(part))
    }),
    api.on("message.part.removed", ({ properties: p }) =>
      record(p.sessionID, (it) => it.removePart(p.messageID, p.partID)),
    ),
    api.on("message.part.delta", ({ properties: p }) => {
      if (p.field === "text") record(p.sessionID, (it) => it.append(p.messageID, p.partID, p.delta))
    }),
    // Events were lost while the stream was down.
    api.on("server.connected", () => {
      loading = load()
    }),
  )

  async function checked() {
    const limit = (transcript?.unchecked ?? 0) + OVERLAP
    const newest = transcript && (await api.messages(session, limit))
    return newest && transcript?.endingWith(newest, newest.length < limit)
  }

  const known = () => transcript?.entries()
  let loading = load()
  return {
    async current() {
      await loading
      let entries = await checked()
      for (const pause of EVENT_PATIENCE_MS) if (!entries && transcript) entries = await Bun.sleep(pause).then(checked)
      if (entries || isStopped) return entries
      transcript = undefined
      if (!backlog) loading = load()
      await loading
      return known()
    },
    known,
    stop() {
      isStopped = true
      unsubscribe()
      clearTimeout(timer)
      transcript = undefined
      backlog = undefined
    },
  }
}
