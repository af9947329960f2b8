import { currentVersions } from "../journal/session-journal.ts"
import type { Projection } from "../projection/projection.ts"
import { isRepeatable, namesOf } from "../transcript/call.ts"
import type { Call } from "../transcript/entry.ts"
import type { Key } from "../transcript/key.ts"
import { fileMatcher, toolMatcher } from "./patterns.ts"

export type CallTest = (call: Call) => boolean

/** Whether a result is out of reach of the model's pruning and of the rules. */
export function protection(tools: readonly string[], files: readonly string[], directory: string): CallTest {
  const isListed = listedTools(tools)
  const namesFile = fileMatcher(files, directory)
  return (call) => isProtectedByKind(call) || isListed(call) || call.paths.some(namesFile)
}

const isProtectedByKind = ({ effect, byProvider }: Call): boolean =>
  effect === "instruct" || effect === "unknown" || byProvider === true

export function listedTools(globs: readonly string[]): CallTest {
  if (globs.length === 0) return () => false
  const matches = toolMatcher(globs)
  return (call) => namesOf(call).some(matches)
}

/** An agent that cannot call `recall` may lose only what it can fetch again. */
export const protectionFor = (isProtected: CallTest, canRecall: boolean): CallTest =>
  canRecall ? isProtected : (call) => !isRepeatable(call) || isProtected(call)

/** The messages and results that the user has brought back, and that nothing automatic may hide again. */
export function restoredKeys({ edits, windowIndex, window }: Projection): Set<Key> {
  const restored = new Set<Key>()
  const covered = new Uint8Array(window.length)
  for (const { active, edit, original } of currentVersions(edits)) {
    if (edit.kind === "range" && original?.edit.kind === "range")
      for (const key of edit.keep.slice(original.edit.keep.length)) covered[windowIndex.indexOf(key) ?? -1] = 1
    if (active) continue
    if (edit.kind === "stub" || edit.kind === "part") restored.add(edit.key)
    const span = edit.kind === "range" ? windowIndex.spanOf(edit) : undefined
    if (span) covered.fill(1, span.first, span.last + 1)
  }
  for (let index = covered.indexOf(1); index >= 0; index = covered.indexOf(1, index + 1)) {
    const entry = window[index]
    if (entry) restored.add(entry.key)
    if (entry?.kind === "step") for (const call of entry.calls) restored.add(call.key)
  }
  return restored
}

/** Cheaper than `resolved.pins`, for code that runs on every request. */
export function pinnedKeys({ edits }: Projection): Set<Key> {
  const pinned = new Set<Key>()
  for (const { active, edit } of edits) if (active && edit.kind === "pin") pinned.add(edit.key)
  return pinned
}

/** Whether a rule may stub this result: it is whole, `recall` can return it, and nobody has asked to keep it. */
export function stubbable(projection: Projection, isProtected: CallTest, working: ReadonlySet<Key>): CallTest {
  const kept = restoredKeys(projection)
  for (const key of pinnedKeys(projection)) kept.add(key)
  return (call) =>
    call.stub === undefined &&
    !call.cleared &&
    call.status !== "running" &&
    call.attachments.length === 0 &&
    !working.has(call.key) &&
    !kept.has(call.key) &&
    !isProtected(call)
}
