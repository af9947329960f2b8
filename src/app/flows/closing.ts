import { changedFiles } from "../../core/call.ts"
import { listSome } from "../../core/format.ts"
import { momentOf } from "../../core/key.ts"
import { entriesAfter } from "../../core/price.ts"
import type { Branch } from "../../core/tree.ts"
import { type App, type Here, look, nameOf } from "../app.ts"
import { Refusal } from "../errors.ts"

/** A branch that is about to be merged or discarded. */
export interface Closing {
  readonly here: Here
  readonly branch: Branch
  readonly name: string
  /** The parent or, if that was deleted, the nearest ancestor that is left. */
  readonly trunk: Here
  /** Changed since the anchor or the last merge. */
  readonly files: readonly string[]
  /** The fields of the line that close it, as far as the user has seen it. */
  readonly data: { branchID: string; through: string | null; follows: string | null }
  /** A sentence about its open children, or nothing. */
  readonly children: string
}

export async function closingOf(app: App, here: Here): Promise<Closing> {
  const { branch, tree, tip } = here
  if (!branch) throw new Refusal("No open branch here. Start one with /branch.")
  const name = nameOf(here)
  if (branch.closedBy && momentOf(tip) <= momentOf(branch.closedAt ?? null)) {
    throw new Refusal(
      `${name} is already ${branch.status}. Carry on in it and merge again, or reopen it with /ctree undo.`,
    )
  }
  const own = entriesAfter(here.entries, branch.mergedThrough ?? branch.anchor)
  const open = tree
    .childrenOf(branch.session)
    .filter((child) => child.status === "open" && !tree.forgotten.has(child.session))
  return {
    here,
    branch,
    name,
    trunk: await livingAncestor(app, here),
    files: changedFiles(own, app.host.directory),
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

async function livingAncestor(app: App, { tree, session }: Here): Promise<Here> {
  for (const ancestor of tree.pathTo(session.id).slice(0, -1).reverse()) {
    if (await app.host.session(ancestor)) return look(app, ancestor)
  }
  throw new Refusal(
    "The sessions that this branch came from were deleted, so it has nowhere to return to. Carry on here.",
  )
}
