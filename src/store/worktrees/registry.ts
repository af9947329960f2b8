// Our worktrees are in one folder, each below `<id>/`, with its record beside that as `<id>.json`.
import { randomUUID } from "node:crypto"
import { rmSync } from "node:fs"
import { dirname, join } from "node:path"
import type { Outcome } from "../../app/worktrees/port.ts"
import { namesIn, readJson, readText, writeWhole } from "../disk.ts"
import type { State } from "../files/timeline.ts"

export interface WorktreeRecord {
  readonly id: string
  readonly name: string
  readonly session?: string
  /** The file store of its repository. */
  readonly store: string
  readonly path: string
  /** Where it was before it had to be reopened elsewhere. */
  readonly formerPaths: readonly string[]
  /** The top of the user's own checkout, and the server's folder within it. */
  readonly home: string
  readonly within: string
  /** The folders above `home` whose config it is given. */
  readonly above: readonly string[]
  /** Written before each step, so that a kill leaves a record of what was under way. */
  readonly phase: "making" | "ready" | "removing" | "removed"
  /** The files that it started with, and the commit. */
  readonly base: State
  readonly baseHead: string
  /** The same at its last capture. */
  readonly last: State
  readonly head: string
  /** Each time that its files were merged. The newest that was not undone is the base of the next merge. */
  readonly merges: readonly { readonly swap: string; readonly state: State }[]
  readonly copied: readonly string[]
  readonly check?: Outcome & { readonly tree: string; readonly command: string }
}

const NAME = "context-tree-worktrees"
const INSIDE = new RegExp(`^(.*[\\\\/]${NAME})[\\\\/](\\w+)[\\\\/]`)

/** Beside the data folder and not in it, so that whoever deletes that loses no checkout. */
export const worktreesFolder = (data: string): string => join(dirname(data), NAME)

const fileOf = ({ path, id }: WorktreeRecord, extension: string) =>
  join(INSIDE.exec(path)?.[1] ?? "", `${id}.${extension}`)

/** The worktree that a path is in. For any other path it does not touch the disk. */
export function worktreeAt(path: string): WorktreeRecord | undefined {
  const [, folder, id] = INSIDE.exec(path) ?? []
  return folder ? readJson(join(folder, `${id}.json`)) : undefined
}

export function worktreesOf({ data, store }: { data: string; store: string }): WorktreeRecord[] {
  const folder = worktreesFolder(data)
  return namesIn(folder)
    .filter((name) => name.endsWith(".json"))
    .flatMap((name) => readJson<WorktreeRecord>(join(folder, name)) ?? [])
    .filter((record) => record.store === store)
}

export const worktreeOfSession = (
  project: { data: string; store: string },
  session: string,
): WorktreeRecord | undefined => worktreesOf(project).find((record) => record.session === session)

export const saveWorktree = (record: WorktreeRecord): void => writeWhole(fileOf(record, "json"), JSON.stringify(record))

/** Changes the record as it is now, which may be newer than the one in hand. */
export function updateWorktree(record: WorktreeRecord, change: Partial<WorktreeRecord>): WorktreeRecord {
  const updated = { ...(worktreeAt(record.path) ?? record), ...change }
  saveWorktree(updated)
  return updated
}

export function forgetWorktree(record: WorktreeRecord): void {
  for (const file of [fileOf(record, "json"), fileOf(record, "served")]) rmSync(file, { force: true })
}

/** The host runs the server halves of all folders in one process, which this names. */
const PROCESS = `${process.pid} ${Math.round(performance.timeOrigin)}`

const UNLOADED = `unloaded ${PROCESS}`

/** Shows that a server half runs in the worktree, until the function returned is called. */
export function markServed(record: WorktreeRecord): () => void {
  const [file, mark] = [fileOf(record, "served"), `${PROCESS} ${randomUUID()}`]
  writeWhole(file, mark)
  // On a reload, the next half may start before this one ends.
  return () => void (readText(file) === mark && writeWhole(file, UNLOADED))
}

export const isServed = (record: WorktreeRecord): boolean =>
  readText(fileOf(record, "served")).startsWith(`${PROCESS} `)

/** Whether the host has had an instance in the worktree's folder since it started. */
export const wasServed = (record: WorktreeRecord): boolean =>
  isServed(record) || readText(fileOf(record, "served")) === UNLOADED

export const statesOfWorktree = ({ base, last, merges }: WorktreeRecord): State[] => [
  base,
  last,
  ...merges.map(({ state }) => state),
]

/** After each capture, so that a worktree which is deleted by hand can be made again. */
export function noteCapture(root: string, last: State, head: string): void {
  const record = worktreeAt(root)
  if (record?.path === root && record.phase === "ready") updateWorktree(record, { last, head })
}

/** For a folder in one of our worktrees, the same folder in the user's own checkout. */
export function homeOf(directory: string): string {
  const record = worktreeAt(directory)
  return record ? join(record.home, record.within) : directory
}
