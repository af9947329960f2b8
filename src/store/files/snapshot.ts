import { createHash } from "node:crypto"
import { join } from "node:path"
import type { Uncovered } from "../../app/files/port.ts"
import { asFields, asLines, fieldsOf, lineOf } from "./git.ts"
import { entryOver } from "./paths.ts"
import type { Project } from "./project.ts"
import { type State, treeOf } from "./timeline.ts"

/** A state, read: a git tree, and what git does not record. */
export interface Snapshot {
  readonly tree: string
  /** The permissions of a folder or an executable that `modes` does not list. Other files have these without `x`. */
  readonly usual: number
  readonly modes: ReadonlyMap<string, number>
  /** What was there but not saved. Its absence from the tree does not mean that it was absent. */
  readonly uncovered: ReadonlyMap<string, Uncovered["why"]>
}

/** A file in a git tree. */
export interface GitFile {
  readonly mode: string
  readonly id: string
}

export interface Difference {
  readonly path: string
  readonly before?: GitFile
  readonly after?: GitFile
}

export const LINK = "120000"
export const EXECUTABLE = "100755"
const NOTHING = "0".repeat(40)

export const blobID = (bytes: Buffer): string =>
  createHash("sha1").update(`blob ${bytes.length}\0`).update(bytes).digest("hex")

export const writeBlob = async ({ git }: Project, input: string | Buffer): Promise<string> =>
  lineOf(await git(["hash-object", "-w", "--no-filters", "--stdin"], { input }))

export async function readBlobs({ git }: Project, ids: readonly string[]): Promise<Buffer[]> {
  const output = await git(["cat-file", "--batch"], { input: asLines(ids) })
  let place = 0
  return ids.map((id) => {
    const start = output.indexOf("\n", place) + 1
    const size = Number(output.toString("latin1", place, start).split(" ")[2])
    if (Number.isNaN(size)) throw new Error(`the store has lost the object ${id}`)
    place = start + size + 1
    return output.subarray(start, start + size)
  })
}

export async function saveSnapshot(project: Project, { tree, usual, modes, uncovered }: Snapshot): Promise<State> {
  const notes = JSON.stringify({ usual, modes: [...modes].sort(), uncovered: [...uncovered].sort() })
  return `${tree}-${await writeBlob(project, notes)}`
}

export async function readSnapshot(project: Project, state: State): Promise<Snapshot> {
  const notes = JSON.parse(String(await readBlobs(project, state.split("-").slice(1))))
  return { tree: treeOf(state), usual: notes.usual, modes: new Map(notes.modes), uncovered: new Map(notes.uncovered) }
}

export const modeIn = ({ modes, usual }: Snapshot, path: string, entry: GitFile): number =>
  modes.get(path) ?? (entry.mode === EXECUTABLE ? usual : usual & 0o666)

/** Whether a file that a snapshot's tree lacks may have been there all the same. */
export const isUncovered = ({ uncovered }: Snapshot, path: string): boolean => entryOver(uncovered, path) !== undefined

export const ignoredIn = ({ uncovered }: Snapshot): string[] =>
  [...uncovered].flatMap(([path, why]) => (why === "ignored" ? path : []))

export async function differences({ git }: Project, from: string, to: string): Promise<Difference[]> {
  const fields = from === to ? [] : fieldsOf(await git(["diff-tree", "-r", "-z", "--no-renames", from, to]))
  const entry = (mode = "", id = NOTHING) => (id === NOTHING ? undefined : { mode, id })
  return fields.flatMap((header, place) => {
    if (place % 2) return []
    const [oldMode, newMode, oldID, newID] = header.slice(1).split(" ")
    return [{ path: fields[place + 1] ?? "", before: entry(oldMode, oldID), after: entry(newMode, newID) }]
  })
}

/** A tree in which each of these paths holds its `after`, or nothing. */
export async function editTree({ git, own }: Project, tree: string, edits: readonly Difference[]): Promise<string> {
  if (edits.length === 0) return tree
  const env = { GIT_INDEX_FILE: join(own, "scratch-index") }
  const input = asFields(edits.map(({ path, after }) => `${after?.mode ?? 0} ${after?.id ?? NOTHING}\t${path}`))
  await git(["read-tree", tree], { env })
  await git(["update-index", "-z", "--index-info"], { env, input })
  return lineOf(await git(["write-tree"], { env }))
}

export const reversed = ({ path, before, after }: Difference): Difference => ({ path, before: after, after: before })
