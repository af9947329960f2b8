import { createHash } from "node:crypto"
import { dirname, join } from "node:path"
import type { HostGoal } from "../../app/files/port.ts"
import { namesIn, statOf } from "../disk.ts"
import { ignoredAfter, offLimits } from "./coverage.ts"
import { asLines, storeGit } from "./git.ts"
import { entryOver } from "./paths.ts"
import type { Project } from "./project.ts"
import { carried, placeTarget, type Target } from "./recipe.ts"
import {
  type Difference,
  differences,
  EXECUTABLE,
  editTree,
  reversed,
  type Snapshot,
  saveSnapshot,
} from "./snapshot.ts"
import type { Point, State, Timeline } from "./timeline.ts"

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
const SUBMODULE = "160000"

/** `undefined` if OpenCode no longer has one of the snapshots, as V1 does not after a week. */
export async function hostTarget(
  project: Project,
  now: Snapshot,
  timeline: Timeline,
  point: Point,
  goal: HostGoal,
): Promise<Target | undefined> {
  const present = { recipe: point.state, holds: point.holds, head: point.head, replaced: [], uncertain: [] }
  const start = goal.via ? placeTarget(timeline, point, goal.via) : present
  if (!start || !goal.steps.flatMap(({ from, to }) => [from, to]).every((id) => /^[0-9a-f]{40}$/.test(id)))
    return undefined
  const snapshots = snapshotsOf(project)
  if (!snapshots) return undefined
  const host = { ...project, git: storeGit(snapshots) }
  let { recipe } = start
  for (const { from, to } of goal.steps) {
    const changes = await copyIn(project, host, now, from, to).catch(() => undefined)
    if (!changes) return undefined
    recipe = carried(
      recipe,
      await stateOf(project, now, changes.map(reversed)),
      await stateOf(project, now, changes),
      "merge",
    )
  }
  return { ...start, recipe }
}

/** OpenCode keeps a git folder for each checkout, under the id of its project. */
function snapshotsOf({ data, root }: Project): string | undefined {
  const all = join(dirname(data), "snapshot")
  const checkout = createHash("sha1").update(root).digest("hex")
  return namesIn(all)
    .map((id) => join(all, id, checkout))
    .find(statOf)
}

/** Copies both versions of each file that differs, unless we would not have saved it ourselves. */
async function copyIn(project: Project, host: Project, now: Snapshot, from: string, to: string): Promise<Difference[]> {
  const all = await differences(host, from, to)
  const entries = (changes: readonly Difference[]) =>
    changes.flatMap(({ before, after }) => [before, after].filter((entry) => entry !== undefined))
  const files = all.filter((change) => entries([change]).every(({ mode }) => mode !== SUBMODULE))
  const idsOf = (changes: readonly Difference[]) => asLines(entries(changes).map(({ id }) => id))
  const sizes = await host.git(["cat-file", "--batch-check=%(objectname) %(objectsize)"], { input: idsOf(files) })
  const large = new Set(
    String(sizes)
      .split("\n")
      .filter((line) => Number(line.slice(41)) > project.limits.fileBytes)
      .map((line) => line.slice(0, 40)),
  )
  const barred = new Map([...offLimits(project), ...now.uncovered])
  const asWrites = files.map(({ path, before, after }) => ({ path, after: after ?? before }))
  for (const path of await ignoredAfter(
    project,
    asWrites.filter(({ path }) => !/(^|\/)\.gitignore$/.test(path)),
  ))
    barred.set(path, "ignored")
  const changes = files.filter(
    (change) => !entryOver(barred, change.path) && !entries([change]).some(({ id }) => large.has(id)),
  )
  const pack = await host.git(["pack-objects", "--stdout", "-q"], { input: idsOf(changes) })
  await project.git(["unpack-objects", "-q"], { input: pack })
  return changes
}

/** OpenCode records no permissions, so a file that comes back from nothing is its owner's alone. */
async function stateOf(project: Project, now: Snapshot, changes: readonly Difference[]): Promise<State> {
  const modes = new Map(now.modes)
  for (const { path, before, after } of changes)
    if (!before) modes.set(path, after?.mode === EXECUTABLE ? 0o700 : 0o600)
  const tree = await editTree(project, EMPTY_TREE, changes)
  return saveSnapshot(project, { tree, usual: now.usual, modes, uncovered: new Map() })
}
