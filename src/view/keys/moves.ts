import { movedTo, scrollOff } from "../layout.ts"
import { headsTurn, type Item } from "../outline/row.ts"
import type { Handlers, View } from "../state.ts"
import { frameOf } from "../terminal/frame.ts"
import { motionKeys } from "./motions.ts"

const by = (rows: number) => (view: View) => movedTo(view, view.cursor.index + rows)

/** Moves the window with the cursor, as vim does. */
export const scrolledBy = (view: View, rows: number): View =>
  movedTo(view, view.cursor.index + rows, view.cursor.top + rows)

/** To the nearest row of a kind in one direction. With none, it stays. */
const toNext = (step: 1 | -1, isWanted: (item: Item) => boolean) => (view: View) => {
  const { items } = view.outline
  for (let index = view.cursor.index + step, item = items[index]; item; index += step, item = items[index]) {
    if (isWanted(item)) return movedTo(view, index)
  }
  return view
}

/** To a share of the way down the rows on show, short of where the window would scroll. */
const onScreen = (share: number) => (view: View) => {
  const { top } = view.cursor
  const { height } = frameOf(view).rows
  const count = view.outline.items.length
  const first = top > 0 ? top + scrollOff(height) : 0
  const last = top + height < count ? top + height - 1 - scrollOff(height) : count - 1
  return movedTo(view, Math.floor(first + (last - first) * share))
}

const isBranch = ({ row }: Item) => row.kind === "branch"
const isFold = ({ open }: Item) => open !== undefined

export const MOVES: Handlers = {
  ...motionKeys(scrolledBy),
  // These leave the window where it is, if they can.
  down: by(1),
  up: by(-1),
  top: by(Number.NEGATIVE_INFINITY),
  bottom: by(Number.POSITIVE_INFINITY),
  screen_top: onScreen(0),
  screen_middle: onScreen(0.5),
  screen_bottom: onScreen(1),
  next_turn: toNext(1, headsTurn),
  previous_turn: toNext(-1, headsTurn),
  next_branch: toNext(1, isBranch),
  previous_branch: toNext(-1, isBranch),
  next_fold: toNext(1, isFold),
  previous_fold: toNext(-1, isFold),
}
