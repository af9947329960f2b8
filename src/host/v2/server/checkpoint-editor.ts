import QuickLRU from "quick-lru"
import type { Entry } from "../../../core/transcript/entry.ts"
import type { Message, Row, ServerContext, StoredSession } from "../types.ts"
import {
  applyPatch,
  forTail,
  hidesAnything,
  patchFor,
  projectedTail,
  type TailPatch,
  tailOf,
  withoutCopies,
  withTail,
} from "./checkpoint.ts"
import { isNative, type Outline, outlineOf } from "./native-compaction.ts"

/** A window and its projection, as they stood when the host began to compact. */
export interface Before {
  readonly entries: readonly Entry[]
  readonly projected: readonly Entry[]
}

/** For a compaction by the host, and for one by the provider. */
type Saved = TailPatch | { outline: Outline }

const LOST = "The newest messages from before a compaction are left out, since we cannot tell what was cropped in them"
const PREFIX = "tail/"
const MAX_REMEMBERED = 32
/** Stands in for a recipe until the tail is known. If a crash leaves it there, no tail is better than an unedited one. */
const UNFINISHED: TailPatch = { length: -1, pieces: [] }

/** A fork keeps a compaction's time, so it finds the recipe of the session that compacted. */
const keyOf = (compacted: number, session = ""): string => `${PREFIX}${compacted}/${session}`

/** Keeps what the projection hid out of the tails of checkpoints. */
export class CheckpointEditor {
  private readonly pending = new Map<string, { readonly key: string; readonly before: Promise<Before> }>()
  private readonly sealing = new Map<string, Promise<void>>()
  /** By the checkpoint's id. `undefined` where the host's own text stands. */
  private readonly rewritten = new QuickLRU<string, string | undefined>({ maxSize: MAX_REMEMBERED })
  /** Recipes that the storage refused, which still hold until a restart. */
  private readonly unsaved = new Map<string, Saved>()
  private readonly outlines = new QuickLRU<number, Outline>({ maxSize: MAX_REMEMBERED })

  constructor(
    private readonly storage: ServerContext["storage"],
    private readonly report: (error: unknown) => void,
  ) {}

  /** To be called when a compaction starts. A second call for it changes nothing. */
  async begin(session: string, compacted: number, read: () => Promise<Before>): Promise<void> {
    const key = keyOf(compacted, session)
    const prepare = async (): Promise<Before> => {
      const { entries, projected } = await read()
      const before = { entries, projected: forTail(projected) }
      if (hidesAnything(entries, before.projected)) await this.save(key, UNFINISHED)
      return before
    }
    if (this.pending.get(session)?.key !== key) this.pending.set(session, { key, before: prepare() })
    await this.pending.get(session)?.before.catch(this.report)
  }

  /** To be called when a compaction is over, with its checkpoint if it succeeded. */
  finish(session: string, checkpoint: () => Promise<Pick<Row | Message, "metadata"> | undefined>): Promise<void> {
    const pending = this.pending.get(session)
    if (!pending) return this.sealing.get(session) ?? Promise.resolve()
    this.pending.delete(session)
    const seal = async () => {
      const { key } = pending
      const [{ entries, projected }, made] = await Promise.all([pending.before, checkpoint()])
      const [first] = entries
      if (made && "native" in made && made.native) {
        const earlier = first && isNative(first) ? await this.savedOutline(first.created) : undefined
        return this.save(key, { outline: [...(earlier ?? []), ...outlineOf(entries)] })
      }
      const tail = made ? tailOf(made) : ""
      const keepID = made?.metadata?.keepID
      // After a native compaction and a model switch, the tail can reach back to rows that we are not shown.
      const isUnknown = first && isNative(first) && !entries.some(({ id }) => id === keepID)
      if (!isUnknown && !hidesAnything(entries, projected)) return
      if (!tail || typeof keepID !== "string") return this.save(key, undefined)
      const patch = patchFor(tail, projectedTail(entries, projected, keepID))
      await this.save(key, applyPatch(tail, patch) === tail ? undefined : patch)
    }
    const sealed = seal()
      .catch(this.report)
      .finally(() => this.sealing.delete(session))
    this.sealing.set(session, sealed)
    return sealed
  }

  /** The checkpoint as the model should read it. Without its time, its recipe is known only by the tail's length. */
  async edit(session: string, checkpoint: Message, compacted: number | undefined): Promise<Message> {
    const stored = tailOf(checkpoint)
    const id = checkpoint.id ?? ""
    if (!stored) return checkpoint
    if (!this.rewritten.has(id)) {
      await this.sealed(session, compacted, async () => checkpoint)
      const patches = (await this.savedFor(compacted)).filter((saved) => "pieces" in saved)
      const patch = patches.find(({ length }) => length === stored.length)
      const isLost = !patch && patches.length > 0 && compacted !== undefined
      if (isLost) this.report(new Error(LOST))
      const tail = patch ? applyPatch(stored, patch) : isLost ? "" : withoutCopies(stored)
      if (compacted === undefined) return withTail(checkpoint, tail)
      this.rewritten.set(id, tail === stored ? undefined : tail)
    }
    const tail = this.rewritten.get(id)
    return tail === undefined ? checkpoint : withTail(checkpoint, tail)
  }

  /** Of what a native compaction replaced. */
  async outline(session: string, compacted: number, row: () => Promise<Row | undefined>): Promise<Outline | undefined> {
    await this.sealed(session, compacted, row)
    return this.savedOutline(compacted)
  }

  /** Removes the recipes that no session is left to use. */
  async sweep(listSessions: () => Promise<readonly StoredSession[]>): Promise<void> {
    const keys = (await this.scan(PREFIX)).map(({ key }) => key)
    if (keys.length === 0) return
    const sessions = await listSessions()
    const living = new Set(sessions.map((session) => session.id))
    // Whatever descends from a deleted session has an ancestor, or is one, whose origin is gone.
    const orphans = sessions.filter(({ fork }) => fork && !living.has(fork.sessionID))
    for (const key of keys) {
      const [compacted, session = ""] = key.slice(PREFIX.length).split("/")
      const mayBeCopied = orphans.some((orphan) => orphan.time.created >= Number(compacted))
      if (!living.has(session) && !mayBeCopied) await this.storage.remove(key)
    }
  }

  private async save(key: string, patch: Saved | undefined): Promise<void> {
    this.unsaved.delete(key)
    try {
      await (patch ? this.storage.set(key, patch) : this.storage.remove(key))
    } catch (error) {
      if (patch) this.unsaved.set(key, patch)
      this.report(error)
    }
  }

  /** The request that follows a compaction can come before the event that ends it. */
  private async sealed(
    session: string,
    compacted: number | undefined,
    made: Parameters<CheckpointEditor["finish"]>[1],
  ) {
    const key = this.pending.get(session)?.key
    if (key && (compacted === undefined || key === keyOf(compacted, session))) await this.finish(session, made)
    await this.sealing.get(session)
  }

  private async savedOutline(compacted: number): Promise<Outline | undefined> {
    const outline =
      this.outlines.get(compacted) ?? (await this.savedFor(compacted)).find((saved) => "outline" in saved)?.outline
    if (outline) this.outlines.set(compacted, outline)
    return outline
  }

  private async savedFor(compacted: number | undefined): Promise<Saved[]> {
    const prefix = compacted === undefined ? PREFIX : keyOf(compacted)
    const unsaved = [...this.unsaved].flatMap(([key, saved]) => (key.startsWith(prefix) ? saved : []))
    return unsaved.length > 0 ? unsaved : (await this.scan(prefix)).map(({ value }) => value as Saved)
  }

  private async scan(prefix: string): Promise<{ key: string; value: unknown }[]> {
    const found: { key: string; value: unknown }[] = []
    let after: string | undefined
    do {
      const page = await this.storage.scan({ prefix, ...(after && { after }) })
      found.push(...page.entries)
      after = page.next
    } while (after)
    return found
  }
}
