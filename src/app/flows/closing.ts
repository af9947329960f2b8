import { changedFiles } from "../../core/call.ts"
import type { Entry } from "../../core/entry.ts"
import { listSome } from "../../core/format.ts"
import { type Key, momentOf } from "../../core/key.ts"
import { entriesAfter } from "../../core/price.ts"
import type { Branch } from "../../core/tree.ts"
import { type App, type Here, isCutAfter, look, nameOf } from "../app.ts"
import { Refusal } from "../errors.ts"
import { editedAfter } from "./draft.ts"

/** A branch that is about to be merged or discarded. */
export interface Closing {
  readonly here: Here
  readonly branch: Branch
  readonly name: string
  /** The parent or, if that was deleted, the nearest ancestor that is left. */
  readonly trunk: Here
  /** What no record covers yet, as its model reads it. */
  readonly entries: readonly Entry[]
  /** Changed since the anchor or the last merge. */
  readonly files: readonly string[]
  /** The start of the branch is out of sight, so more files may have changed. */
  readonly isCut: boolean
  /** The fields of the line that close it, as far as the user has seen it. */
  readonly data: { branchID: string; through: string | null; follows: string | null }
  /** A sentence about its open children, or nothing. */
  readonly children: string
}

export async function closingOf(app: App, here: Here): Promise<Closing> {
  const { branch, tree, tip } = here
  if (!branch) throw new Refusal("No open branch here. Start one with /branch.")
  const name = nameOf(here)
  // A child's record is news too, although it adds no message.
  const closedAt = branch.closedAt ?? null
  if (branch.closedBy && !isCutAfter(here, closedAt) && editedAfter(here, closedAt, branch.closedBy).length === 0) {
    throw new Refusal(
      `${name} is already ${branch.status}. Carry on in it and merge again, or reopen it with /ctree undo.`,
    )
  }
  const trunk = await livingAncestor(app, here)
  const start = branch.mergedThrough ?? lastKnownTo(trunk, here)
  const own = entriesAfter(here.entries, start)
  const open = tree
    .childrenOf(branch.session)
    .filter((child) => child.status === "open" && !tree.forgotten.has(child.session))
  return {
    here,
    branch,
    name,
    trunk,
    entries: editedAfter(here, start, branch.status === "squashed" ? branch.closedBy : undefined),
    files: changedFiles(own, here.directory),
    isCut: isCutAfter(here, start),
    data: { branchID: branch.session, through: tip, follows: branch.closedBy?.id ?? null },
    children:
      open.length > 0
        ? `Its own branches stay open: ${listSome(
            open.map((child) => child.name ?? "an unnamed fork"),
            6,
          )}.`
        : "",
  }
}

/** The branch's anchor or, past deleted parents, the point where their turns began: the trunk never saw those either. */
function lastKnownTo(trunk: Here, { tree, session }: Here): Key | null {
  const path = tree.pathTo(session.id)
  const between = path.slice(path.indexOf(trunk.session.id) + 1).flatMap((id) => tree.branches.get(id) ?? [])
  return between.map((link) => link.mergedThrough ?? link.anchor).sort((a, b) => momentOf(a) - momentOf(b))[0] ?? null
}

async function livingAncestor(app: App, { tree, session }: Here): Promise<Here> {
  for (const ancestor of tree.pathTo(session.id).slice(0, -1).reverse()) {
    if (await app.host.session(ancestor)) return look(app, ancestor)
  }
  throw new Refusal(
    "The sessions that this branch came from were deleted, so it has nowhere to return to. Carry on here.",
  )
}
