import { excerpt, formatTokens, plural } from "../format.ts"
import { type Edit, isByRule, isStepCrop, type NoteEdit, type RangeEdit, totalFreed } from "./edit.ts"
import type { JournalLine } from "./line.ts"
import type { SessionEdit } from "./session-journal.ts"
import type { Tree } from "./tree.ts"

/** `2 results and 1 turn`. */
export function cropCount(edits: readonly Edit[]): string {
  const nouns = Map.groupBy(edits, (edit) => {
    if (edit.kind === "part") return typeof edit.of === "number" ? "attachment" : "text"
    return isStepCrop(edit) ? "run" : edit.kind === "range" ? "turn" : "result"
  })
  const counts = (["result", "text", "attachment", "run", "turn"] as const).flatMap((noun) => {
    const count = nouns.get(noun)?.length
    return count ? plural(count, noun) + (noun === "run" ? " of steps" : "") : []
  })
  return counts.length > 1 ? `${counts.slice(0, -1).join(", ")} and ${counts.at(-1)}` : counts.join("")
}

export function editCount(edits: readonly Edit[], range: string): string {
  const ranges = edits.filter((edit) => edit.kind === "range").length
  const counts = [edits.length > ranges && plural(edits.length - ranges, "result"), ranges > 0 && plural(ranges, range)]
  return counts.filter(Boolean).join(" and ")
}

/** Names an action for a sentence such as "Undid …". */
export function describeAction({ type, data }: JournalLine, tree: Tree): string {
  const size = `(~${formatTokens(totalFreed(data.edits))} tokens)`
  const branch = (session: string) => tree.branches.get(session)?.name ?? "an unnamed fork"
  switch (type) {
    case "branch.opened":
      return data.name ? `the branch ${data.name}` : "the jump"
    case "branch.named":
      return `the name ${data.name}`
    case "branch.renamed":
      return `the renaming of ${data.was} to ${data.name}`
    case "branch.reopened":
      return `the reopening of ${branch(data.sessionID)}`
    case "trunk.set":
      return "the change of trunk"
    case "branch.closed":
      return `the discard of ${branch(data.branchID)}`
    case "decision.recorded":
      return data.losers.length > 0 ? `the tournament that ${data.name} won` : `the merge of ${data.name}`
    case "summary.recorded":
      return data.edits[0]?.kind === "note" && data.edits[0].cause === "files" ? "the note about files" : "the summary"
    case "crop.applied":
      return `the crop of ${cropCount(data.edits)} ${size}`
    case "prune.applied":
      return `the model's prune "${excerpt(data.topic, 40)}" ${size}`
    case "trim.applied":
      return `the trim of ${editCount(data.edits, "block")} ${size}`
    case "label.set":
      return data.label === null ? "the removal of a label" : `the label "${excerpt(data.label, 40)}"`
    case "files.swapped":
      return data.label
    case "race.started":
      return `the race of ${data.branches.map(branch).join(", ")}`
    case "pin.set":
      return "the pin"
    case "edit.revised":
      if (data.edits.some(isByRule)) return "the restoring of a step"
      return `the edit of a ${data.edits[0]?.kind === "note" && data.edits[0].cause === "record" ? "record" : "summary"}`
    case "edit.restored":
      return `the restoring of ${plural(data.targets.length, "edit")}`
    default:
      return "an automatic change"
  }
}

export interface Decision {
  readonly applied: SessionEdit<NoteEdit | RangeEdit>
  /** The user read and accepted it. A jump's summary lands unread. */
  readonly confirmed: boolean
}

/** The records and summaries that a session's model is given, oldest first. */
export function decisionsOf(edits: readonly SessionEdit[]): Decision[] {
  return edits
    .filter(isDecision)
    .map((applied) => ({ applied, confirmed: applied.edit.cause === "record" || applied.edit.kind === "range" }))
}

const isDecision = (applied: SessionEdit): applied is Decision["applied"] =>
  applied.active && applied.edit.kind !== "pin" && (applied.edit.cause === "record" || applied.edit.cause === "summary")
