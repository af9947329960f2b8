import type { Handlers, View } from "../state.ts"
import { frameOf } from "../terminal/frame.ts"

/** By command: the rows that it moves in any list or text, given the rows of a page. */
export const MOTIONS: Readonly<Record<string, (page: number) => number>> = {
  down: () => 1,
  up: () => -1,
  top: () => Number.NEGATIVE_INFINITY,
  bottom: () => Number.POSITIVE_INFINITY,
  half_down: (page) => Math.ceil(page / 2),
  half_up: (page) => -Math.ceil(page / 2),
  page_down: (page) => page,
  page_up: (page) => -page,
  scroll_down: (page) => page,
  scroll_up: (page) => -page,
}

/** Those commands for a pane that `move` moves in. */
export const motionKeys = (
  move: (view: View, rows: number) => View | undefined,
  pageOf = (view: View) => frameOf(view).rows.height,
): Handlers =>
  Object.fromEntries(Object.entries(MOTIONS).map(([id, rows]) => [id, (view: View) => move(view, rows(pageOf(view)))]))
