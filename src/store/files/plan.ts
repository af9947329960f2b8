import { Refusal } from "../../app/errors.ts"
import type { Goal, Plan } from "../../app/files/port.ts"
import { shortHash } from "../../core/index.ts"
import { type WorktreeRecord, worktreeOfSession } from "../worktrees/registry.ts"
import { safeWrites } from "./blockers.ts"
import type { Captured } from "./capture.ts"
import { exposedBy } from "./coverage.ts"
import { changesBetween } from "./diff.ts"
import { hostTarget } from "./host-snapshots.ts"
import { evaluate } from "./merge.ts"
import { foldersAbove } from "./paths.ts"
import type { Project } from "./project.ts"
import { carried, holdsAfterUndo, mergeTarget, placeTarget, type Target, worktreeTarget } from "./recipe.ts"
import { newID, readCaptures, readSwap, type SwapRecord } from "./records.ts"
import { type Difference, differences, EXECUTABLE, editTree, modeIn, readSnapshot, type Snapshot } from "./snapshot.ts"
import { type Change, type State, sessionOf, Timeline, treeOf } from "./timeline.ts"
import type { Writes } from "./write.ts"

/** A plan, with what it takes to carry it out. */
export interface Prepared {
  readonly id: string
  readonly plan: Plan
  readonly writes: Writes
  readonly after: Snapshot
  readonly holds: readonly Change[]
  /** The tree whose log should hear of it. To a tree, the restoring of kept files is a change by hand. */
  readonly tree?: string
  readonly worktree?: WorktreeRecord
}

/** The worktree whose files a goal merges into this checkout. */
export function mergedWorktree(project: Project, goal: Goal): WorktreeRecord | undefined {
  const worktree = goal.kind === "merge" ? worktreeOfSession(project, sessionOf(goal.winner)) : undefined
  return worktree?.path === project.root ? undefined : worktree
}

/** Works out what a goal means for the disk as just captured. Call it under the checkout's lock. */
export async function prepareSwap(project: Project, now: Captured, goal: Goal): Promise<Prepared | undefined> {
  const id = newID()
  const swap = "swap" in goal ? swapHere(project, goal.swap) : undefined
  const tree = "tree" in goal ? goal.tree : goal.kind === "undo" ? swap?.tree : undefined
  const timeline = new Timeline(tree ? readCaptures(project, tree) : [])
  const point = timeline.see({ id, folder: project.root, state: now.state, head: now.head })
  const worktree = mergedWorktree(project, goal)
  let target: Target | undefined
  if (goal.kind === "place") target = placeTarget(timeline, point, goal.place)
  else if (goal.kind === "merge" && worktree) {
    const base = worktree.merges.findLast(({ swap }) => timeline.stands(swap))?.state ?? worktree.base
    target = worktreeTarget(timeline, point, goal, base, worktree.last)
  } else if (goal.kind === "merge") target = mergeTarget(timeline, point, goal)
  else if (goal.kind === "host") target = await hostTarget(project, now, timeline, point, goal)
  else if (swap) {
    const recipe = carried(now.state, swap.after, swap.before, goal.kind === "undo" ? "merge" : "replace")
    target = { recipe, holds: holdsAfterUndo(timeline, point, swap.id), head: swap.head, replaced: [], uncertain: [] }
  }
  if (!target) return undefined

  const wanted = await evaluate(project, target.recipe)
  const { writes, skipped, isWhole } = await safeWrites(project, now, wanted)
  const afterTree = isWhole ? wanted.tree : await editTree(project, now.tree, writes)
  const left = swap && (await readSnapshot(project, swap.after))
  const files = writes.map((write) => ({ ...write, permissions: permissionsFor(write, now, wanted, left) }))
  const folders = [...new Set(writes.flatMap(({ path }) => foldersAbove(path)))].map((folder): [string, number] => [
    folder,
    wanted.modes.get(`${folder}/`) ?? now.modes.get(`${folder}/`) ?? wanted.usual,
  ])
  const modes = new Map([
    ...now.modes,
    ...files.filter(({ after }) => after).map(({ path, permissions }) => [path, permissions] as const),
    ...folders.map(([folder, mode]) => [`${folder}/`, mode] as const),
  ])

  const spans = (changes: readonly Change[]) => changes.map(({ from, to }) => [from.state, to.state] as const)
  const replaced = goal.kind === "restore" && swap ? [[swap.after, now.state] as const] : spans(target.replaced)
  const byHand = await pathsChanged(project, writes.length > 0 ? replaced : [])
  const isSkipped = new Set(skipped.map(({ path }) => path))
  const conflicts = [...new Map(wanted.conflicts.map((conflict) => [conflict.path, conflict])).values()].filter(
    ({ path }) => !isSkipped.has(path),
  )
  const headMoved = target.head !== now.head
  const plan: Plan = {
    id: shortHash(JSON.stringify([writes, conflicts, headMoved]), 16),
    files: await changesBetween(project, now.tree, afterTree),
    byHand: writes.map(({ path }) => path).filter((path) => byHand.has(path)),
    skipped,
    exposed: await exposedBy(project, now, writes),
    conflicts,
    uncertain: [...(await pathsChanged(project, spans(target.uncertain))).union(new Set(wanted.mixed))],
    headMoved,
  }
  return {
    id,
    plan,
    writes: { files, folders },
    after: { ...now, tree: afterTree, modes },
    holds: target.holds,
    tree,
    worktree,
  }
}

function swapHere(project: Project, id: string): SwapRecord | undefined {
  const swap = readSwap(project, id)
  if (swap && swap.folder !== project.root)
    throw new Refusal(`Those files were changed in ${swap.folder}. Run this from a session there.`)
  return swap
}

async function pathsChanged(project: Project, spans: readonly (readonly [State, State])[]): Promise<Set<string>> {
  const paths = new Set<string>()
  for (const [from, to] of spans)
    for (const { path } of await differences(project, treeOf(from), treeOf(to))) paths.add(path)
  return paths
}

/**
 * Nobody gains the right to read or write a file, and the right to run it follows the right to read it. Only the
 * reversal of a swap gives back what that swap took, if the file's permissions are still as it `left` them.
 */
function permissionsFor({ path, before, after }: Difference, now: Snapshot, wanted: Snapshot, left?: Snapshot): number {
  if (!after) return 0
  const saved = modeIn(wanted, path, after)
  const current = before?.mode.startsWith("100") ? modeIn(now, path, before) : undefined
  const mode =
    current === undefined || current === left?.modes.get(path) ? saved : saved & (current | ((current & 0o444) >> 2))
  if (after.mode === EXECUTABLE) return mode | 0o100
  return saved & 0o100 ? mode & 0o666 : mode
}
