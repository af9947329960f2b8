// What a session is called, here and in OpenCode's session list.

import { excerpt } from "../format.ts"
import { memoized } from "../memo.ts"
import type { SessionInfo } from "../transcript/session-info.ts"
import type { Branch, BranchStatus, Tree } from "./tree.ts"

export type Standing = BranchStatus | "trunk" | "former trunk"

/** A branch's status, or the part that the session plays if it is not one to merge. */
export function standingOf(tree: Tree, session: string): Standing {
  if (session === tree.trunk) return "trunk"
  return tree.branches.get(session)?.status ?? "former trunk"
}

/** What both hosts add to the title of a fork. */
export const FORK_SUFFIX = / \(fork #\d+\)$/

const OUR_TITLE = /^⎇ (.*?)(?: · (?:open|squashed|discarded|rejected|abandoned|trunk)(?: ← .*?)?( \(fork #\d+\))?)?$/s
const LONGEST_PARENT = 40

/** `⎇ redis · open ← Fix the build`. An unnamed fork is called after its parent, so that is not said twice. */
export function branchTitle(name: string, standing: Standing, parent: string | undefined): string {
  const isTold = parent === undefined || (FORK_SUFFIX.test(name) && name.replace(FORK_SUFFIX, "") === parent)
  return `⎇ ${name} · ${standing}${isTold ? "" : ` ← ${excerpt(parent.replace(FORK_SUFFIX, " (fork)"), LONGEST_PARENT)}`}`
}

/** A title without what `branchTitle` adds, which a fork inherits and a user who edits the title may leave in. */
export const plainTitle = ({ title }: SessionInfo): string => title.replace(OUR_TITLE, "$1$2")

/** The last title that we gave the session, which its stamp keeps. A fork's copy of the stamp does not count. */
export function titleWritten({ id, stamp }: SessionInfo): string | undefined {
  const { sessionID, title } = Object(stamp) as Record<string, unknown>
  return sessionID === id && typeof title === "string" ? title : undefined
}

/** Whether the user has titled this branch in OpenCode. Without a stamp, the host's title and our name are not theirs. */
export function hasUsersTitle(branch: Branch, info: SessionInfo): boolean {
  const written = titleWritten(info)
  if (written !== undefined) return info.title !== written
  return !FORK_SUFFIX.test(info.title) && !(OUR_TITLE.test(info.title) && plainTitle(info) === branch.name)
}

const namesTwice = memoized((tree: Tree) => {
  const groups = Map.groupBy(tree.branches.values(), (branch) => branch.name)
  return new Map([...groups.values()].flatMap((all) => (all.length > 1 ? all.map((one, at) => [one, at + 1]) : [])))
})

/** A title that the user gave it in OpenCode wins over the journal's name. Branches that share a name are numbered. */
export function sessionName(tree: Tree, session: string, info: SessionInfo | undefined): string {
  const branch = tree.branches.get(session)
  if (branch?.name === undefined || (info && hasUsersTitle(branch, info)))
    return info ? plainTitle(info) : "a deleted session"
  const number = namesTwice(tree).get(branch)
  return number ? `${branch.name} #${number}` : branch.name
}
