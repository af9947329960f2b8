import { callsOf, type Entry, isStep, type Session, sharedLength, startsTurn, withoutCopies } from "../../core/index.ts"
import type { HostGoal, SharedFiles } from "./port.ts"

type Steps = HostGoal["steps"]

/** Each is a merge of its own, and the user is waiting for the dialog. */
const MOST_STEPS = 30

/**
 * The way from the end of `here` to the end of `kept` through OpenCode's snapshots, for turns from before we saved
 * files. `undefined` where they hold no change, or not all of them.
 */
export async function goalThroughHost(
  files: SharedFiles,
  here: Session,
  kept: readonly Entry[],
): Promise<HostGoal | undefined> {
  const [own, theirs] = [withoutCopies(here.transcript), withoutCopies(kept)]
  const shared = sharedLength(own, theirs)
  const lineage = here.tree.pathTo(here.id)
  const left = own.slice(shared)
  const prompts = left.filter(startsTurn)
  const saved = await files.changes(
    here.tree.id,
    prompts.map(({ key }) => ({ lineage, turn: key })),
  )
  // Our own states take the disk back as far as they reach.
  const first = prompts.find((_, place) => saved[place])
  const [undone, redone] = [first ? left.slice(0, left.indexOf(first)) : left, theirs.slice(shared)]
  const [back, forth] = [stepsOf(undone), stepsOf(redone)]
  if (!back || !forth) return undefined
  const steps = [...back.toReversed().map(({ from, to }) => ({ from: to, to: from })), ...forth]
  // With its snapshots off, OpenCode reports no change whatever the tools did.
  const isBlind = steps.length === 0 && (!first || callsOf([...undone, ...redone]).length > 0)
  if (isBlind || steps.length > MOST_STEPS) return undefined
  return { kind: "host", tree: here.tree.id, steps, via: first && { lineage, turn: first.key, at: "start" } }
}

/** What lies between two steps was done by hand, and is left out. */
function stepsOf(entries: readonly Entry[]): Steps | undefined {
  const steps: Steps[number][] = []
  for (const { files, snapshots } of entries.filter(isStep)) {
    if (!files) continue
    if (!snapshots?.start || !snapshots.end) return undefined
    const joined = steps.at(-1)?.to === snapshots.start ? steps.pop() : undefined
    steps.push({ from: joined?.from ?? snapshots.start, to: snapshots.end })
  }
  return steps
}
