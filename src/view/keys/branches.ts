import { anchored } from "../layout.ts"
import { type Handlers, intending, itemAt, refusing, type View } from "../state.ts"

/** The branch whose row the cursor is on, or in. On the way to the current session, that is the current one. */
function branchAt(view: View): string {
  const { tree, current } = view.snapshot
  const item = itemAt(view)
  if (item?.row.kind === "branch") return item.row.node.session
  return item?.scope.side === "other" && !tree.pathTo(current).includes(item.scope.owner) ? item.scope.owner : current
}

/** For the current session it hands the command back, to run as it does from the prompt. */
const managing = (command: string) => (view: View) => {
  const session = branchAt(view)
  if (session === view.snapshot.current) return undefined
  if (!view.snapshot.infos.has(session)) return refusing(view, "That session was deleted. Pick another branch.")
  return intending(anchored(view), { kind: "manage", command, session })
}

export const BRANCHES: Handlers = Object.fromEntries(
  ["rename", "merge", "discard", "reopen", "archive", "delete", "trunk"].map((id) => [id, managing(id)]),
)
