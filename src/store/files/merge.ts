import { writeFileSync } from "node:fs"
import { join } from "node:path"
import type { Conflict } from "../../app/files/port.ts"
import { OWNER_ONLY } from "../disk.ts"
import { lineOf } from "./git.ts"
import { combine, hunksOf } from "./hunks.ts"
import { foldersAbove } from "./paths.ts"
import type { Project } from "./project.ts"
import type { OnClash, Recipe } from "./recipe.ts"
import {
  type Difference,
  differences,
  editTree,
  type GitFile,
  isUncovered,
  LINK,
  modeIn,
  readBlobs,
  readSnapshot,
  reversed,
  type Snapshot,
  writeBlob,
} from "./snapshot.ts"

export interface Merged extends Snapshot {
  readonly conflicts: readonly Conflict[]
  /** Files in which lines that were to go stay, because they are bound up with lines that prevail. */
  readonly mixed: readonly string[]
}

/** The three versions of a file that git could not merge. */
interface Clash {
  readonly path: string
  readonly base?: GitFile
  readonly ours?: GitFile
  readonly theirs?: GitFile
}

/** Works a recipe out in the store. Call it under the checkout's lock, unless the recipe is a plain state. */
export function evaluate(project: Project, whole: Recipe): Promise<Merged> {
  const results = new Map<Recipe, Merged>()
  async function resultOf(recipe: Recipe): Promise<Merged> {
    const result =
      results.get(recipe) ??
      (typeof recipe === "string"
        ? { ...(await readSnapshot(project, recipe)), conflicts: [], mixed: [] }
        : await carry(
            project,
            await resultOf(recipe.onto),
            await resultOf(recipe.from),
            await resultOf(recipe.to),
            recipe.onClash,
          ))
    results.set(recipe, result)
    return result
  }
  return resultOf(whole)
}

async function carry(project: Project, onto: Merged, from: Merged, to: Merged, onClash: OnClash): Promise<Merged> {
  const isReal = ({ path, before, after }: Difference) => (before && after) || !isUncovered(after ? from : to, path)
  const all = await differences(project, from.tree, to.tree)
  const changes = all.filter(isReal)
  if (changes.length === 0) return onto

  let result: Pick<Merged, "tree" | "conflicts" | "mixed">
  if (onClash === "merge" || onClash === "close" || onClash === "prevail") {
    const theirs = await editTree(project, to.tree, all.filter((change) => !isReal(change)).map(reversed))
    result = await threeWay(project, from.tree, onto.tree, theirs, onClash)
  } else {
    const theirOwn = onClash === "replace" ? [] : await differences(project, from.tree, onto.tree)
    const taken = new Set(theirOwn.map(({ path }) => path))
    const folders = new Set(theirOwn.filter(({ after }) => after).flatMap(({ path }) => foldersAbove(path)))
    const free = changes.filter(
      ({ path }) => !folders.has(path) && ![...foldersAbove(path), path].some((part) => taken.has(part)),
    )
    if (onClash === "all or none" && free.length < changes.length) return onto
    result = { tree: await editTree(project, onto.tree, free), conflicts: [], mixed: [] }
  }

  const modes = new Map([...[...to.modes].filter(([path]) => path.endsWith("/")), ...onto.modes])
  for (const { path, after } of changes) if (after) modes.set(path, modeIn(to, path, after))
  const changed = new Set(changes.map(({ path }) => path))
  return {
    ...onto,
    tree: result.tree,
    modes,
    conflicts: [...onto.conflicts, ...to.conflicts.filter(({ path }) => changed.has(path)), ...result.conflicts],
    mixed: [...onto.mixed, ...to.mixed.filter((path) => changed.has(path)), ...result.mixed],
  }
}

async function threeWay(project: Project, base: string, ours: string, theirs: string, onClash: OnClash) {
  const { tree, clashes } = await gitMerge(project, base, ours, theirs)
  const edits: Difference[] = []
  const conflicts: Conflict[] = []
  const mixed: string[] = []
  for (const clash of clashes) {
    const { path } = clash
    const versions = [clash.base, clash.ours, clash.theirs]
    const ids = await Promise.all(versions.map((entry) => entry?.id ?? writeBlob(project, "")))
    const texts = (await readBlobs(project, ids)).map((bytes) => bytes.toString("latin1"))
    const isText = !texts.some((text) => text.includes("\0")) && !versions.some((entry) => entry?.mode === LINK)
    const kind = kindOf(clash, isText)
    const canCombine =
      isText && clash.theirs && (onClash === "prevail" ? kind !== "path" : onClash === "close" && kind === "text")
    const combined = canCombine ? await combineBlobs(project, ids, texts) : undefined
    if (combined && clash.theirs && (onClash === "prevail" || combined.clash === "none")) {
      const id = await writeBlob(project, Buffer.from(combined.text, "latin1"))
      edits.push({ path, after: { ...clash.theirs, id } })
      if (combined.clash === "partial") mixed.push(path)
    } else if (onClash === "prevail" && kind !== "path") edits.push({ path, after: clash.theirs })
    else conflicts.push({ path, kind })
  }
  return { tree: await editTree(project, tree, edits), conflicts, mixed }
}

function kindOf({ base, ours, theirs }: Clash, isText: boolean): Conflict["kind"] {
  if (ours && theirs) return isText ? "text" : "binary"
  return base && (ours || theirs) ? "modify/delete" : "path"
}

/** Takes the base, ours and theirs, in that order. */
async function combineBlobs({ git }: Project, ids: readonly string[], texts: readonly string[]) {
  const hunks = async (side: number) =>
    hunksOf(String(await git(["diff", "--unified=0", "--text", ids[0] ?? "", ids[side] ?? ""])), texts[side] ?? "")
  return combine(texts[0] ?? "", await hunks(1), await hunks(2))
}

async function gitMerge({ git, own }: Project, base: string, ours: string, theirs: string) {
  const commit = async (tree: string, message: string, ...parent: string[]) =>
    lineOf(await git(["commit-tree", tree, "-m", message, ...parent]))
  const parent = await commit(base, "base")
  // Conflict markers show the names by which the two sides were given.
  const sides = { ON_DISK: ours, INCOMING: theirs }
  await Promise.all(
    Object.entries(sides).map(async ([name, tree]) =>
      writeFileSync(join(own, name), `${await commit(tree, name, "-p", parent)}\n`, OWNER_ONLY),
    ),
  )
  const output = await git(["merge-tree", "--write-tree", "-z", "--no-messages", ...Object.keys(sides)], {
    accept: [1],
  })
  const [tree, ...stages] = String(output).split("\0").filter(Boolean)
  if (!tree) throw new Error("git could not merge the files")
  const clashes = new Map<string, Clash>()
  for (const stage of stages) {
    const [, mode = "", id = "", number, path = ""] = stage.match(/^(\d+) (\w+) (\d)\t(.*)$/s) ?? []
    const side = number === "1" ? "base" : number === "2" ? "ours" : "theirs"
    clashes.set(path, { ...clashes.get(path), path, [side]: { mode, id } })
  }
  return { tree, clashes: [...clashes.values()] }
}
