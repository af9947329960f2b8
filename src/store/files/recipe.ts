import type { MergeGoal, Place, Subject } from "../../app/files/port.ts"

import { type Change, isUncertain, type Point, type State, sessionOf, type Timeline, treeOf } from "./timeline.ts"

/** How to work out a state from saved ones, without touching the disk. */
export type Recipe = State | Carry

/** Carries the difference between `from` and `to` over to `onto`. */
export interface Carry {
  readonly onto: Recipe
  readonly from: Recipe
  readonly to: Recipe
  readonly onClash: OnClash
}

/**
 * What to do with a file that `onto` has changed too.
 * - `merge`: merge as git does.
 * - `close`: also accept changes on neighbouring lines.
 * - `prevail`: as `close`, and `to` wins where both changed the same lines.
 * - `replace`: take the file of `to`.
 * - `fill`: keep the file of `onto`.
 * - `all or none`: keep every file of `onto`.
 */
export type OnClash = "merge" | "close" | "prevail" | "replace" | "fill" | "all or none"

/** What the disk should become, and what that means for the changes that it holds. */
export interface Target {
  readonly recipe: Recipe
  readonly holds: readonly Change[]
  /** The commit that the repository was on when the files were saved. */
  readonly head: string
  /** Changes by hand that the result will not hold. */
  readonly replaced: readonly Change[]
  readonly uncertain: readonly Change[]
}

const isByHand = (change: Change) => change.turns.length === 0

const isSame = (a: Recipe, b: Recipe) =>
  a === b || (typeof a === "string" && typeof b === "string" && treeOf(a) === treeOf(b))

const without = (changes: readonly Change[], others: readonly Change[]) => [
  ...new Set(changes).difference(new Set(others)),
]

/** Differences that retrace what really happened need no merge, and a run of them needs only one. */
export function carried(onto: Recipe, from: Recipe, to: Recipe, onClash: OnClash): Recipe {
  if (isSame(from, to)) return onto
  if (isSame(onto, from)) return to
  if (typeof onto !== "string" && onto.onClash === onClash && isSame(onto.to, from)) return { ...onto, to }
  return { onto, from, to, onClash }
}

export function placeTarget(timeline: Timeline, now: Point, place: Place): Target | undefined {
  const point = timeline.pointAt(place)
  if (!point) return undefined
  const replaced = without(now.holds, point.holds).filter(isByHand)
  return { recipe: point.state, holds: point.holds, head: point.head, replaced, uncertain: [] }
}

/** What a folder holds once a swap is reversed: what it held before, and what has come or gone since. */
export function holdsAfterUndo(timeline: Timeline, now: Point, swap: string): readonly Change[] {
  const { before, after } = timeline.swaps.get(swap) ?? { before: now, after: now }
  const stillThere = without(before.holds, without(after.holds, now.holds))
  return [...new Set([...stillThere, ...without(now.holds, after.holds)])]
}

/** The rivals' changes go, those of the winner and of its parent come, and all else on the disk stays. */
export function mergeTarget(timeline: Timeline, now: Point, goal: MergeGoal): Target | undefined {
  const tip = timeline.pointAt(goal.winner)
  const winners = [sessionOf(goal.winner), ...(goal.merged ?? [])]
  const work = timeline.workOf(winners).filter((change) => change.to.order <= (tip?.order ?? Infinity))
  if (!tip && work.length === 0) return undefined

  const isRivals = isWorkOf(goal.rivals)
  const cleaned = new Map<Point, Recipe>()
  function clean(point: Point): Recipe {
    const recipe = cleaned.get(point) ?? takeOut(point, isRivals)
    cleaned.set(point, recipe)
    return recipe
  }

  const isInherited = (change: Change) => change.turns.every((turn) => goal.winner.lineage.includes(turn.session))
  const parents = timeline.pointAt(goal.into)?.holds ?? []
  const wanted = new Set([...work, ...(tip?.holds.filter(isInherited) ?? []), ...parents])
  const coming = without(timeline.changes, now.holds).filter((change) => wanted.has(change) && !isRivals(change))
  let recipe = coming.reduce((onto, { from, to }) => carried(onto, clean(from), clean(to), "merge"), clean(now))
  const holds = [...now.holds, ...coming]

  // Users reset the files by hand to make room for the next attempt. That is no verdict on the winner's work.
  const [first, last] = [work[0], work.at(-1)]
  const later = last ? holds.slice(holds.indexOf(last) + 1) : []
  const nextAttempt = later.findIndex((change, place) => isRivals(change) && later.slice(0, place).some(isByHand))
  const reset = (nextAttempt < 0 ? later : later.slice(0, nextAttempt)).findLast(isByHand)
  if (first && last && reset) {
    const refilled = carried(
      clean(reset.to),
      clean(first.from),
      clean(last.to),
      nextAttempt < 0 ? "all or none" : "fill",
    )
    recipe = carried(recipe, clean(reset.to), refilled, "merge")
  }

  const contested = [...winners, ...goal.rivals]
  const uncertain = holds.filter(
    ({ turns }) =>
      turns.some((turn) => contested.includes(turn.session)) &&
      (turns.length > 1 || turns.some((turn) => turn.doubtful.size > 0)),
  )
  return {
    recipe,
    holds: holds.filter((change) => !isRivals(change)),
    head: (tip ?? now).head,
    replaced: [],
    uncertain,
  }
}

const isWorkOf = (sessions: readonly string[]) => (change: Change) =>
  !isByHand(change) && change.turns.every((turn) => sessions.includes(turn.session))

/** A winner with a folder of its own brings all that changed there, by hand too, between two states. */
export function worktreeTarget(timeline: Timeline, now: Point, goal: MergeGoal, from: State, to: State): Target {
  const isRivals = isWorkOf(goal.rivals)
  const work = timeline.workOf([sessionOf(goal.winner), ...(goal.merged ?? [])])
  const holds = [...new Set([...now.holds, ...work])].filter((change) => !isRivals(change))
  return {
    recipe: carried(takeOut(now, isRivals), from, to, "merge"),
    holds,
    head: now.head,
    replaced: [],
    uncertain: [],
  }
}

/** Unwinds to before the first unwanted change, then replays the others. A later turn keeps the lines that it rewrote. */
function takeOut(point: Point, isUnwanted: (change: Change) => boolean): Recipe {
  const first = point.holds.findIndex(isUnwanted)
  const since = first < 0 ? [] : point.holds.slice(first)
  const unwound = since.reduceRight<Recipe>(
    (onto, { from, to }) => carried(onto, to.state, from.state, "close"),
    point.state,
  )
  return since
    .filter((change) => !isUnwanted(change))
    .reduce(
      (onto, change) => carried(onto, change.from.state, change.to.state, isByHand(change) ? "close" : "prevail"),
      unwound,
    )
}

export interface Span {
  readonly from: State
  readonly to: Recipe
  readonly uncertain: boolean
}

/** The two states between which lie a turn's or a branch's own changes, and nobody else's. */
export function spanOf(timeline: Timeline, subject: Subject): Span | undefined {
  const { lineage, turn: key, after } = subject
  const since = timeline.turn(lineage, after)?.start.order ?? -1
  const turns = (key === undefined ? timeline.turnsOf(sessionOf(subject)) : [timeline.turn(lineage, key)])
    .filter((turn) => turn !== undefined)
    .filter((turn) => turn.end && turn.start.order > since)
  const [first] = turns
  if (!first) return undefined
  const changes = (key === undefined ? timeline.workOf([first.session]) : timeline.changes).filter((change) =>
    change.turns.some((turn) => turns.includes(turn)),
  )
  const from = (changes[0]?.from ?? first.start).state
  const to = changes.reduce<Recipe>((onto, { from, to }) => carried(onto, from.state, to.state, "prevail"), from)
  return { from, to, uncertain: turns.some(isUncertain) }
}
