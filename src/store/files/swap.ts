import { rmSync } from "node:fs"
import { join } from "node:path"
import { messageOf, Refusal } from "../../app/errors.ts"
import type { Consent, Goal, Swap } from "../../app/files/port.ts"
import { sessionOf } from "../../app/files/timeline.ts"
import { listSome } from "../../core/format.ts"
import { capture, keepIgnored } from "./capture.ts"
import { readJson, writeWhole } from "./disk.ts"
import { announced } from "./lock.ts"
import { prepareSwap } from "./plan.ts"
import type { Project } from "./project.ts"
import { appendCapture, readSwap, removeSwap, type SwapRecord, saveSwap, treesOf } from "./records.ts"
import { type Snapshot, saveSnapshot } from "./snapshot.ts"
import { removeStaging, takeBack, type Writes, writeFiles } from "./write.ts"

/** Present from before a swap's first write until it is done or taken back. */
interface Intent extends Writes {
  readonly swap: string
}

const intentFile = ({ own }: Project) => join(own, "intent.json")

/** Each running turn is announced here, for the other servers on this checkout. */
export const runningFolder = ({ own }: Project): string => join(own, "running")

/** Capture, plan, record the intent, write, verify, record the result. Call it under the checkout's lock. */
export async function swapFiles(project: Project, goal: Goal, consent: Consent): Promise<Swap> {
  if (announced(runningFolder(project)).some((pid) => pid !== process.pid))
    throw new Refusal("A session of another OpenCode server is working in this folder. Wait for it, or stop it.")
  const now = await capture(project)
  const prepared = await prepareSwap(project, now, goal)
  if (!prepared)
    throw new Refusal(
      "swap" in goal
        ? `Nothing is kept as ${goal.swap}. It may have been cleared.`
        : "No files were saved for that point.",
    )
  const { id, plan, writes, tree } = prepared
  if (consent.plan !== undefined && consent.plan !== plan.id)
    throw new Refusal("The files have changed since you saw the list, so none were written. Try again.")
  if (plan.conflicts.length > 0 && !consent.markers)
    throw new Refusal(
      `No files were written, because of conflicts in ${listSome(
        plan.conflicts.map(({ path }) => path),
        5,
      )}.`,
    )

  // Between these two states lies exactly what the swap wrote, so nothing in them counts as uncovered.
  const saveExact = (snapshot: Snapshot) => saveSnapshot(project, { ...snapshot, uncovered: new Map() })
  const [before, after] = await Promise.all([saveExact(now), saveExact(prepared.after)])
  const paths = writes.files.map(({ path }) => path)
  const { root: folder } = project
  const { head } = now
  const record: SwapRecord = {
    id,
    at: Date.now(),
    label: consent.label,
    folder,
    head,
    tree,
    before,
    after,
    paths,
    done: false,
  }
  try {
    removeStaging(project)
    writeWhole(intentFile(project), JSON.stringify({ ...writes, swap: id } satisfies Intent))
    saveSwap(project, record)
    keepIgnored(project, now, paths)
    if (paths.length > 0) await writeFiles(project, writes)
    saveSwap(project, { ...record, done: true })
  } catch (error) {
    const outcome = settle(project) ?? "No file was changed."
    throw new Refusal(`The files could not be put in place: ${messageOf(error)}. ${outcome}`)
  }

  try {
    settle(project)
    const { state } = paths.length > 0 ? await capture(project) : now
    const holds = prepared.holds.map((change) => change.id)
    if (tree && treesOf(project).includes(tree))
      appendCapture(project, tree, {
        kind: "swap",
        id,
        folder,
        head,
        before: now.state,
        state,
        holds,
        ...meaningOf(goal, consent),
      })
  } catch {
    // The swap is done and can be undone. Without its line, the tree takes it for a change by hand.
  }
  return { id, plan }
}

function meaningOf(goal: Goal, { session, filesOnly }: Consent) {
  if ("swap" in goal) return { undoes: goal.swap }
  if (goal.kind === "merge") return { owner: sessionOf(goal.into) }
  if (filesOnly) return { stayed: session }
  return goal.place.at === "tip" ? { owner: sessionOf(goal.place) } : {}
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
