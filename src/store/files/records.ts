import { randomBytes } from "node:crypto"
import { appendFileSync, rmSync } from "node:fs"
import { basename, join } from "node:path"
import { Refusal } from "../../app/errors.ts"
import { parseJson } from "../../core/index.ts"
import { namesIn, OWNER_ONLY, readJson, readText, writeWhole } from "../disk.ts"
import type { Project } from "./project.ts"
import type { Capture, State } from "./timeline.ts"

/** A swap, apart from any tree, so that what it replaced outlives the journal. */
export interface SwapRecord {
  readonly id: string
  readonly at: number
  readonly label: string
  readonly folder: string
  readonly head: string
  readonly tree?: string
  readonly before: State
  readonly after: State
  readonly paths: readonly string[]
  /** False from before its first write until after its last check, and for good if it could not be taken back whole. */
  readonly done: boolean
}

export const newID = (): string => randomBytes(5).toString("hex")

function fileOf({ store }: Project, folder: "trees" | "kept", id: string): string {
  if (!/^[\w-]+$/.test(id)) throw new Refusal(`${JSON.stringify(id.slice(0, 40))} is not an id.`)
  return join(store, folder, `${id}.${folder === "trees" ? "jsonl" : "json"}`)
}

const idsIn = ({ store }: Project, folder: string, extension: string) =>
  namesIn(join(store, folder))
    .filter((name) => name.endsWith(extension))
    .map((name) => basename(name, extension))

/** With a line break on both sides, a line that was cut short spoils no other. */
const logText = (captures: readonly Capture[]) => captures.map((capture) => `\n${JSON.stringify(capture)}\n`).join("")

export const treesOf = (project: Project): string[] => idsIn(project, "trees", ".jsonl")

export const readCaptures = (project: Project, tree: string): Capture[] =>
  readText(fileOf(project, "trees", tree))
    .split("\n")
    .flatMap((line) => (line && parseJson<Capture>(line)) || [])

export const appendCapture = (project: Project, tree: string, capture: Capture): void =>
  appendFileSync(fileOf(project, "trees", tree), logText([capture]), OWNER_ONLY)

export const replaceCaptures = (project: Project, tree: string, captures: readonly Capture[]): void =>
  writeWhole(fileOf(project, "trees", tree), logText(captures))

export const removeCaptures = (project: Project, tree: string): void =>
  rmSync(fileOf(project, "trees", tree), { force: true })

export const readSwap = (project: Project, id: string): SwapRecord | undefined => readJson(fileOf(project, "kept", id))

export const readSwaps = (project: Project): SwapRecord[] =>
  idsIn(project, "kept", ".json")
    .flatMap((id) => readSwap(project, id) ?? [])
    .sort((a, b) => b.at - a.at)

export const saveSwap = (project: Project, swap: SwapRecord): void =>
  writeWhole(fileOf(project, "kept", swap.id), JSON.stringify(swap))

export const removeSwap = (project: Project, id: string): void => rmSync(fileOf(project, "kept", id), { force: true })
