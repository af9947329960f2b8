import { type ChangesOf, startsTurn } from "../../core/index.ts"
import { headsTurn, type Item } from "./row.ts"

/** The branch or the turn that a row belongs to. A subagent's changes are part of the turn that ran it. */
export function workAt({ row, scope, turn }: Item): ChangesOf | undefined {
  if (row.kind === "branch") return { session: row.node.session }
  const prompt = turn?.head?.entry
  if (scope.side === "subagent" || !prompt || !startsTurn(prompt)) return undefined
  return { session: scope.owner, turn: prompt.key }
}

/** The same, for the rows that show line counts. */
export const countedAt = (item: Item): ChangesOf | undefined =>
  item.row.kind === "branch" || headsTurn(item) ? workAt(item) : undefined
