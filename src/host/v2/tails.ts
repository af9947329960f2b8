import QuickLRU from "quick-lru"
import type { Entry } from "../../core/entry.ts"
import {
  cook,
  forTail,
  hidesAnything,
  projectedTail,
  type Recipe,
  recipeFor,
  tailOf,
  withoutCopies,
  withTail,
} from "./checkpoint.ts"
import type { Message, Row, ServerContext, StoredSession } from "./types.ts"

/** A window and its projection, as they stood when the host began to compact. */
export interface Before {
  readonly entries: readonly Entry[]
  readonly projected: readonly Entry[]
}

const PREFIX = "tail/"
const MAX_REMEMBERED = 32
/** Stands in for a recipe until the tail is known. If a crash leaves it there, no tail is better than an unedited one. */
const UNFINISHED: Recipe = { length: -1, pieces: [] }

/** A fork keeps a compaction's time, so it finds the recipe of the session that compacted. */
const keyOf = (compacted: number, session = ""): string => `${PREFIX}${compacted}/${session}`

/** Keeps what the projection hid out of the tails of checkpoints. */
export class Tails {
  private readonly pending = new Map<string, { readonly key: string; readonly before: Promise<Before> }>()
  private readonly sealing = new Map<string, Promise<void>>()
  /** By the checkpoint's id. `undefined` where the host's own text stands. */
  private readonly rewritten = new QuickLRU<string, string | undefined>({ maxSize: MAX_REMEMBERED })
  /** Recipes that the storage refused, which still hold until a restart. */
  private readonly unsaved = new Map<string, Recipe>()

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
      if (!hidesAnything(entries, projected)) return
      const tail = made ? tailOf(made) : ""
      const keepID = made?.metadata?.keepID
      if (!tail || typeof keepID !== "string") return this.save(key, undefined)
      const recipe = recipeFor(tail, projectedTail(entries, projected, keepID))
      await this.save(key, cook(tail, recipe) === tail ? undefined : recipe)
    }
    const sealed = seal()
      .catch(this.report)
      .finally(() => this.sealing.delete(session))
    this.sealing.set(session, sealed)
    return sealed
  }

  /** The checkpoint as the model should read it. */
  async edit(session: string, checkpoint: Message, compacted: number): Promise<Message> {
    const stored = tailOf(checkpoint)
    const id = checkpoint.id ?? ""
    if (!stored) return checkpoint
    if (!this.rewritten.has(id)) {
      const pending = this.pending.get(session)
      // The request that follows a compaction can come before the event that ends it.
      if (pending?.key === keyOf(compacted, session)) await this.finish(session, async () => checkpoint)
      await this.sealing.get(session)
      const tail = await this.rewrite(stored, compacted)
      this.rewritten.set(id, tail === stored ? undefined : tail)
    }
    const tail = this.rewritten.get(id)
    return tail === undefined ? checkpoint : withTail(checkpoint, tail)
  }

  /** Removes the recipes that no session is left to use. */
  async sweep(listSessions: () => Promise<readonly StoredSession[]>): Promise<void> {
    const keys = await this.keys()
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

  private async save(key: string, recipe: Recipe | undefined): Promise<void> {
    this.unsaved.delete(key)
    try {
      await (recipe ? this.storage.set(key, recipe) : this.storage.remove(key))
    } catch (error) {
      if (recipe) this.unsaved.set(key, recipe)
      this.report(error)
    }
  }

  private async rewrite(stored: string, compacted: number): Promise<string> {
    const prefix = keyOf(compacted)
    const recipes = [...this.unsaved].flatMap(([key, recipe]) => (key.startsWith(prefix) ? recipe : []))
    if (recipes.length === 0) {
      const saved = await this.storage.scan({ prefix })
      recipes.push(...saved.entries.map(({ value }) => value as Recipe))
    }
    if (recipes.length === 0) return withoutCopies(stored)
    const recipe = recipes.find(({ length }) => length === stored.length)
    return recipe ? cook(stored, recipe) : ""
  }

  private async keys(): Promise<string[]> {
    const keys: string[] = []
    let after: string | undefined
    do {
      const page = await this.storage.scan({ prefix: PREFIX, ...(after && { after }) })
      keys.push(...page.entries.map(({ key }) => key))
      after = page.next
    } while (after)
    return keys
  }
}
