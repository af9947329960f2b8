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

/** Labels and records may quote cropped text, which only a transcript could tell. They are for the screen's search. */
type Listed = Omit<TreeOverview, "labels" | "records">

export const report: Report<{ at: number; trees: readonly Listed[] }> = {
  open: (app, id) => app.ui.openScreen(id, { kind: "trees" }),
  async read(app, id) {
    const trees = await app.journals.projectTrees(id)
    return { at: Date.now(), trees: trees.map(({ labels, records, ...listed }) => listed) }
  },
  toText({ at, trees }) {
    const row = (of: Listed | SessionOverview, facts: string, id: string | undefined) => {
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
