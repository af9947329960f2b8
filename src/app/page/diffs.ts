import { type Cropped, type Entry, type Session, startsTurn } from "../../core/index.ts"
import type { App } from "../app.ts"
import { messageOf } from "../errors.ts"
import type { Diffs } from "../files/port.ts"

/** Each diff takes several runs of git, so a page's sessions share this many. */
const MOST_TURNS = 60
const FEWEST_EACH = 3

export type PageDiff = ReturnType<typeof diffOf>

export interface SessionDiffs {
  /** Of all the session's own turns. */
  readonly whole?: PageDiff
  readonly byTurn: ReadonlyMap<number, PageDiff>
  /** What the page lacks. */
  readonly gap?: string
}

/** From the saved files: the session's whole change, and that of its newest turns. A cropped turn gets none. */
export async function readDiffs(
  { journals }: App,
  { id, info, tree }: Session,
  turns: readonly (readonly Entry[])[],
  cropped: Cropped,
): Promise<SessionDiffs> {
  const lineage = tree.pathTo(id)
  const prompts = turns
    .flatMap(([first], place) => (first && startsTurn(first) && !cropped.hasMessage(first) ? { first, place } : []))
    .reverse()
  const subjects = [{ lineage }, ...prompts.map(({ first }) => ({ lineage, turn: first.key }))]
  const most = Math.max(FEWEST_EACH, Math.floor(MOST_TURNS / (tree.branches.size + 1)))
  try {
    const files = info && turns.length > 0 ? await journals.files(id) : undefined
    const { found = [], hasMore } = (await files?.diffs(tree.id, subjects, most + 1)) ?? {}
    const changed = found.filter(({ files }) => files.length > 0)
    const byTurn = new Map(changed.map((diff) => [prompts[diff.place - 1]?.place ?? -1, diffOf(diff, cropped)]))
    const gap = hasMore ? `the diffs of single turns before its last ${most} that changed files.` : undefined
    return { whole: byTurn.get(-1), byTurn, gap }
  } catch (error) {
    return { byTurn: new Map(), gap: `its diffs (${messageOf(error)}).` }
  }
}

/** Git's header only repeats the other fields. */
const diffOf = ({ uncertain, files }: Diffs["found"][number], cropped: Cropped) => ({
  uncertain,
  files: files.map((file) => ({ ...file, text: cropped.without(/^@@.*/ms.exec(file.text)?.[0] ?? "") })),
})
