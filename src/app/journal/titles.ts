import {
  branchTitle,
  hasUsersTitle,
  plainTitle,
  type SessionInfo,
  sessionName,
  standingOf,
  type Tree,
} from "../../core/index.ts"

export type Lookup = (session: string) => SessionInfo | undefined | Promise<SessionInfo | undefined>

/** What a branch should be titled in OpenCode's list. Nothing if its title is the user's, unless they have just named it. */
export async function titleFor(tree: Tree, info: SessionInfo, lookUp: Lookup, isNewlyNamed = false) {
  const branch = tree.branches.get(info.id)
  if (!branch || (!isNewlyNamed && hasUsersTitle(branch, info))) return undefined
  const parent = tree.livingParentOf(info.id)
  const parentInfo = parent === undefined ? undefined : await lookUp(parent)
  const parentName = parentInfo && sessionName(tree, parentInfo.id, parentInfo)
  return branchTitle(branch.name ?? plainTitle(info), standingOf(tree, info.id), parentName)
}
