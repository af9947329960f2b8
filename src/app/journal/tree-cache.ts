import { randomBytes } from "node:crypto"
import QuickLRU from "quick-lru"
import { type Action, JOURNAL_FORMAT, type JournalLine, Tree } from "../../core/index.ts"
import type { JournalStore } from "./service.ts"

/** Its time is never before that of `journal`'s last line, whatever has been done to the clock. */
export function lineFor(
  action: Action,
  actor: JournalLine["actor"],
  journal: readonly JournalLine[] = [],
): JournalLine {
  const [now, last] = [Date.now(), journal.at(-1)?.ts ?? 0]
  const ts = now < last ? last + 1 : now
  return { v: JOURNAL_FORMAT, id: `e_${ts.toString(36)}${randomBytes(5).toString("hex")}`, ts, actor, ...action }
}

/** The store's journals, each folded once for each change. */
export class TreeCache {
  private readonly folded = new QuickLRU<string, { stored: readonly JournalLine[]; tree: Tree }>({ maxSize: 16 })
  private readonly unsaved = new Map<string, JournalLine[]>()

  constructor(readonly store: JournalStore) {}

  tree(id: string): Tree {
    const stored = this.store.read(id)
    const known = this.folded.get(id)
    if (known?.stored === stored) return known.tree
    const tree = new Tree(id, [...stored, ...(this.unsaved.get(id) ?? [])])
    this.folded.set(id, { stored, tree })
    return tree
  }

  /** A journal that holds only a later release's lines is there, although it folds to nothing. */
  isMissing(id: string): boolean {
    return this.tree(id).stored.length === 0 && this.store.health(id).unknown === 0
  }

  /** The tree that a session was in when its journal was last read, if that is still in memory. */
  lastFolded(session: string): Tree | undefined {
    const trees = [...this.folded.values()].map(({ tree }) => tree)
    return trees.find((tree) => tree.branches.has(session)) ?? trees.find((tree) => tree.id === session)
  }

  /** For a line that can be worked out again. If it cannot be saved it is held in memory, so a fork keeps its edits. */
  derive(line: JournalLine, tree: string): void {
    try {
      this.store.append(line, tree)
    } catch {
      this.unsaved.set(tree, [...(this.unsaved.get(tree) ?? []), line])
      this.folded.delete(tree)
    }
  }
}
