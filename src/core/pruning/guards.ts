import { pathsOf } from "../call.ts"
import type { Context } from "../context.ts"
import type { Call } from "../entry.ts"
import type { Key } from "../key.ts"
import { fileMatcher, toolMatcher } from "../patterns.ts"

/** What the model was told or has changed. Their failures hold nothing worth keeping. */
const BUILT_IN = new Set(["question", "skill", "edit", "multiedit", "write", "patch", "apply_patch"])

export type CallTest = (call: Call) => boolean

/** Whether a result is out of reach of the model's pruning and of the rules. */
export function protection(tools: readonly string[], files: readonly string[], directory: string): CallTest {
  const isListed = toolMatcher(tools)
  const namesFile = fileMatcher(files, directory)
  return (call) =>
    (call.status === "ok" && BUILT_IN.has(call.tool)) || isListed(call.tool) || pathsOf(call).some(namesFile)
}

/** The messages and results that the user has brought back, and that nothing automatic may hide again. */
export function restoredKeys({ edits, places, window }: Context): Set<Key> {
  const restored = new Set<Key>()
  const covered = new Uint8Array(window.length)
  for (const { active, edit } of edits) {
    if (active) continue
    if (edit.kind === "stub") restored.add(edit.key)
    const span = edit.kind === "range" ? places.spanOf(edit) : undefined
    if (span) covered.fill(1, span.first, span.last + 1)
  }
  for (let index = covered.indexOf(1); index >= 0; index = covered.indexOf(1, index + 1)) {
    const entry = window[index]
    if (entry) restored.add(entry.key)
    if (entry?.kind === "step") for (const call of entry.calls) restored.add(call.key)
  }
  return restored
}

/** Cheaper than the layout's `pins`, for code that runs on every request. */
export function pinnedKeys({ edits }: Context): Set<Key> {
  const pinned = new Set<Key>()
  for (const { active, edit } of edits) if (active && edit.kind === "pin") pinned.add(edit.key)
  return pinned
}

/** Whether a rule may stub this result: it is whole, `recall` can return it, and nobody has asked to keep it. */
export function stubbable(context: Context, isProtected: CallTest): CallTest {
  const kept = restoredKeys(context)
  for (const key of pinnedKeys(context)) kept.add(key)
  return (call) =>
    call.stub === undefined &&
    !call.cleared &&
    call.status !== "running" &&
    call.images === 0 &&
    !kept.has(call.key) &&
    !isProtected(call)
}
