import { rmSync } from "node:fs"
import { join } from "node:path"
import { messageOf, Refusal } from "../../app/errors.ts"
import type { Consent, Goal, Plan, Swap } from "../../app/files/port.ts"
import { listSome } from "../../core/index.ts"
import { readJson, statOf, writeWhole } from "../disk.ts"
import { updateWorktree } from "../worktrees/registry.ts"
import { capture, keepIgnored } from "./capture.ts"
import { STAGING } from "./coverage.ts"
import { announced } from "./lock.ts"
import { prepareSwap } from "./plan.ts"
import type { Project } from "./project.ts"
import { appendCapture, readSwap, removeSwap, saveSwap, treesOf } from "./records.ts"
import { saveSnapshot } from "./snapshot.ts"
import { sessionOf } from "./timeline.ts"
import { removeStaging, takeBack, type Writes, writeFiles } from "./write.ts"

/** Present from before a swap's first write until it is done or taken back. */
interface Intent extends Writes {
  readonly swap: string
}

const intentFile = ({ own }: Pick<Project, "own">) => join(own, "intent.json")

export const isUnsettled = (checkout: string): boolean => statOf(intentFile({ own: checkout })) !== undefined

/** Each running turn is announced here, for the other servers on this checkout, and for this one's other subfolders. */
export const runningFolder = ({ own }: Project): string => join(own, "running")

/** Capture, plan, record the intent, write, verify, record the result. Call it under the checkout's lock. */
export async function swapFiles(project: Project, goal: Goal, consent: Consent): Promise<Swap> {
  const folder = project.root
  const [worker] = announced(runningFolder(project))
  if (worker !== undefined) {
    const whose = worker === process.pid ? "A session" : "A session of another OpenCode server"
    throw new Refusal(`${whose} is working in ${folder}. Wait for it, or stop it.`)
  }
  if (statOf(join(folder, STAGING)))
    throw new Refusal(`${join(folder, STAGING)} is in the way. Take from it what you need, then delete it.`)
  const now = await capture(project)
  const prepared = await prepareSwap(project, now, goal)
  if (!prepared && "swap" in goal) throw new Refusal(`Nothing is kept as ${goal.swap}. It may have been cleared.`)
  if (!prepared) throw new Refusal("No files were saved for that point.")
  const { id, plan, writes, tree } = prepared
  checkConsent(plan, consent)

  // Between the first two lies exactly what the swap wrote, so nothing in them counts as uncovered.
  const [before, after, state] = await Promise.all([
    saveSnapshot(project, { ...now, uncovered: new Map() }),
    saveSnapshot(project, { ...prepared.after, uncovered: new Map() }),
    saveSnapshot(project, prepared.after),
  ])
  const paths = writes.files.map(({ path }) => path)
  const known = { id, folder, head: now.head }
  const record = { ...known, at: Date.now(), label: consent.label, tree, before, after, paths }
  try {
    writeWhole(intentFile(project), JSON.stringify({ ...writes, swap: id } satisfies Intent))
    saveSwap(project, { ...record, done: false })
    keepIgnored(project, now, paths)
    if (paths.length > 0) await writeFiles(project, writes)
    saveSwap(project, { ...record, done: true })
  } catch (error) {
    const outcome = settle(project) ?? "No file was changed."
    throw new Refusal(`The files could not be put in place: ${messageOf(error)}. ${outcome}`)
  }

  try {
    const result = { before: now.state, state, holds: prepared.holds.map((change) => change.id) }
    if (tree && treesOf(project).includes(tree))
      appendCapture(project, tree, { kind: "swap", ...known, ...result, ...meaningOf(goal, consent) })
    const { worktree } = prepared
    if (worktree) updateWorktree(worktree, { merges: [...worktree.merges, { swap: id, state: worktree.last }] })
    settle(project)
  } catch {
    // The swap is done and can be undone. Without its line, the tree takes it for a change by hand.
  }
  return { id, plan }
}

function checkConsent(plan: Plan, consent: Consent): void {
  if (consent.plan !== undefined && consent.plan !== plan.id)
    throw new Refusal("The files have changed since you saw the list, so none were written. Try again.")
  const conflicts = plan.conflicts.map(({ path }) => path)
  if (conflicts.length > 0 && !consent.markers)
    throw new Refusal(`No files were written, because of conflicts in ${listSome(conflicts, 5)}.`)
}

function meaningOf(goal: Goal, { session, filesOnly }: Consent) {
  if ("swap" in goal) return { undoes: goal.swap }
  if (goal.kind === "merge") return { owner: sessionOf(goal.into) }
  if (filesOnly) return { stayed: session }
  return goal.kind === "place" && goal.place.at === "tip" ? { owner: sessionOf(goal.place) } : {}
}

/**
 * Clears up after the last swap, and takes it back if it did not finish. It then says how the files stand.
 * Call it under the checkout's lock, before anything else.
 */
export function settle(project: Project): string | undefined {
  const intent = readJson<Intent>(intentFile(project))
  if (!intent) return undefined
  const record = readSwap(project, intent.swap)
  const isUnfinished = record && !record.done
  const differing = isUnfinished ? takeBack(project, intent) : []
  if (isUnfinished && differing.length === 0) removeSwap(project, record.id)
  removeStaging(project)
  rmSync(intentFile(project))
  if (!isUnfinished) return undefined
  if (differing.length === 0) return "The files are as they were before."
  return `The files are as they were before, except for ${listSome(differing, 5)}. The earlier versions are kept as ${record.id}.`
}
