import { momentOf } from "../../core/key.ts"
import type { Scene } from "../../core/scene.ts"
import { editRowsOf } from "./edit-rows.ts"
import type { Limb } from "./limbs.ts"
import type { BranchRow, EditRow } from "./row.ts"

/** What goes between a session's messages. */
export type Insert = EditRow | BranchRow

export const branchRow = (limb: Limb): BranchRow => ({
  kind: "branch",
  id: limb.session,
  moment: momentOf(limb.from),
  limb,
})

const rowsIn = ({ tree }: Scene, session: string) => editRowsOf(tree.ledger(session).edits)

const isMadeIn = ({ session }: Limb, { held }: EditRow) => held.line.data.sessionID === session

/** The current session's edits, each under the limb of its path, given from the root down, where it is drawn. */
export function editsAlong(scene: Scene, path: readonly Limb[]): ReadonlyMap<Limb | undefined, readonly EditRow[]> {
  const starts = path.map((limb) => ({ limb, start: momentOf(limb.from) }))
  return Map.groupBy(rowsIn(scene, scene.current), (row) => {
    // A note on an anchor belongs to the session that added it, not to the one that holds the anchor.
    const home = starts.findLast(
      ({ limb, start }) => start < row.moment || (start === row.moment && isMadeIn(limb, row)),
    )
    return home?.limb ?? path[0]
  })
}

/** A limb's own edits from where the path leaves it for `next` or, off the path, from its start. */
export function editsBeyond(scene: Scene, limb: Limb, next: Limb | undefined): EditRow[] {
  const turning = momentOf((next ?? limb).from)
  const isInherited = ({ held }: EditRow) => next && scene.tree.ledger(scene.current).line(held.line.id)
  return rowsIn(scene, limb.session).filter(
    (row) => row.moment > turning || (row.moment === turning && isMadeIn(limb, row) && !isInherited(row)),
  )
}

const timeOf = (row: Insert) => (row.kind === "edit" ? row.held.line.ts : (row.limb.branch?.opened.data.forkedAt ?? 0))

/** By the message that they follow. Where edits and branches follow the same one, the older comes first. */
export const inOrder = (inserts: readonly Insert[]): Insert[] =>
  inserts.toSorted((a, b) => a.moment - b.moment || (a.kind === b.kind ? 0 : timeOf(a) - timeOf(b)))
