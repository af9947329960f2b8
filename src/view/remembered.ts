import * as z from "zod/mini"
import { layOut } from "./layout.ts"
import { branchNodesOf } from "./outline/branch-nodes.ts"
import { FILTERS } from "./outline/filter.ts"
import type { View } from "./state.ts"

const RememberedSchema = z.object({
  filter: z.enum(FILTERS),
  lanes: z.enum(["turns", "duration", "context", "off"]),
  showsClosed: z.boolean(),
  /** By session: whether the user has expanded it or collapsed it. */
  expanded: z.record(z.string(), z.boolean()),
})

/** What a session's screen keeps from one opening to the next. */
export function remembered({ shape, lanes, snapshot }: View): z.infer<typeof RememberedSchema> {
  const expanded = Object.fromEntries([...shape.folds].filter(([id]) => branchNodesOf(snapshot).has(id)))
  return { filter: shape.filter, lanes: lanes.scale, showsClosed: shape.showsClosed, expanded }
}

export function withRemembered(view: View, saved: unknown): View {
  const { data } = RememberedSchema.safeParse(saved)
  if (!data) return view
  const { filter, lanes, showsClosed, expanded } = data
  const shape = { ...view.shape, filter, showsClosed, folds: new Map(Object.entries(expanded)) }
  return layOut({ ...view, shape, lanes: { scale: lanes, start: undefined } })
}
