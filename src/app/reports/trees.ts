import {
  dotted,
  excerpt,
  figuresOf,
  isOpenBranch,
  plural,
  type SessionOverview,
  sessionFacts,
  type TreeOverview,
  treeFacts,
} from "../../core/index.ts"
import type { Report } from "./report.ts"

export const report: Report<{ at: number; trees: readonly TreeOverview[] }> = {
  open: (app, id) => app.ui.openScreen(id, { kind: "trees" }),
  read: async (app, id) => ({ at: Date.now(), trees: await app.journals.projectTrees(id) }),
  toText({ at, trees }) {
    const row = (of: TreeOverview | SessionOverview, facts: string, id: string | undefined) => {
      const { activity, size, spend } = figuresOf(of, at)
      return dotted(excerpt(of.name, 60), facts, activity, `${size} tokens`, of.spend === null ? "$?" : spend, id)
    }
    return {
      title: `${plural(trees.length, "tree")} in this project`,
      rows: [
        ...trees.flatMap((tree) => [
          row(tree, treeFacts(tree), tree.sessions[0]?.id),
          ...tree.sessions
            .slice(1)
            .filter(isOpenBranch)
            .map((branch) => `  ⎇ ${row(branch, sessionFacts(branch), branch.id)}`),
        ]),
        trees.some(({ tokens, isSpendPartial }) => tokens === null || isSpendPartial) &&
          "? is known after that session's next reply.",
      ],
    }
  },
}
