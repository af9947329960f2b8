import type { FileChange, Patch } from "../../core/index.ts"
import { fieldsOf } from "./git.ts"
import type { Project } from "./project.ts"
import { isUncovered, type Snapshot } from "./snapshot.ts"

/** The patch text that one answer carries. */
const MOST_TEXT = 2 * 2 ** 20
const MOST_TEXT_AMONG_OTHERS = 2 ** 18

const KINDS: Record<string, FileChange["kind"]> = { A: "added", D: "removed", R: "renamed" }

const DIFF = ["diff-tree", "-r", "--find-renames"]

export async function changesBetween({ git }: Project, from: string, to: string): Promise<FileChange[]> {
  if (from === to) return []
  const fields = fieldsOf(await git([...DIFF, "-z", "--raw", "--numstat", from, to])).toReversed()
  const next = () => fields.pop() ?? ""
  const named: Pick<FileChange, "path" | "kind" | "from">[] = []
  while (fields.at(-1)?.startsWith(":")) {
    const kind = KINDS[next().split(" ")[4]?.charAt(0) ?? ""] ?? "changed"
    named.push(kind === "renamed" ? { kind, from: next(), path: next() } : { kind, path: next() })
  }
  return named.map((file) => {
    const [added, removed] = next().split("\t")
    if (file.kind === "renamed") fields.length -= 2
    return { ...file, added: Number(added) || 0, removed: Number(removed) || 0, binary: added === "-" }
  })
}

/** A file that only came to be ignored, or grew past the limit, was not removed. Nor is the reverse an addition. */
const isReal = (from: Snapshot, to: Snapshot, { kind, path }: FileChange) =>
  !(kind === "removed" && isUncovered(to, path)) && !(kind === "added" && isUncovered(from, path))

export const fileChanges = async (project: Project, from: Snapshot, to: Snapshot): Promise<FileChange[]> =>
  (await changesBetween(project, from.tree, to.tree)).filter((file) => isReal(from, to, file))

export async function filePatches(project: Project, from: Snapshot, to: Snapshot, path?: string): Promise<Patch[]> {
  const [files, output] = await Promise.all([
    changesBetween(project, from.tree, to.tree),
    project.git([...DIFF, "--patch", from.tree, to.tree]),
  ])
  // A file that became a link has two sections under the same first line.
  const sections = String(output).split(/(?<=\n)(?=diff --git )/)
  const texts = [...Map.groupBy(sections, (section) => section.slice(0, section.indexOf("\n"))).values()]
  let room = MOST_TEXT
  return files.flatMap((file, place) => {
    if (!isReal(from, to, file) || (path !== undefined && file.path !== path)) return []
    const text = texts[place]?.join("") ?? ""
    const tooLong = text.length > (path === undefined ? Math.min(room, MOST_TEXT_AMONG_OTHERS) : room)
    if (!tooLong) room -= text.length
    return [{ ...file, text: tooLong ? "" : text, tooLong }]
  })
}

/** Gives a function that empties the patches of untracked files, which is where keys and private notes lie. */
export async function trackedOnly({ user }: Project) {
  const tracked = new Set(fieldsOf(await user(["ls-files", "-z"])))
  return (patches: readonly Patch[]) =>
    patches.map((patch) => {
      const untracked = !tracked.has(patch.path)
      return { ...patch, untracked, text: untracked ? "" : patch.text }
    })
}
