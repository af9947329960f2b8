import { formatTokens, plural } from "../format.ts"
import { type Edit, isStepCrop } from "../journal/edit.ts"
import type { Session } from "../session.ts"

const KINDS = [
  "cropped result",
  "cropped text",
  "cropped attachment",
  "dropped step run",
  "dropped turn",
  "summarized range",
  "pruned block",
  "trimmed block",
  "trimmed result",
] as const

const RANGES = {
  crop: "dropped turn",
  summary: "summarized range",
  prune: "pruned block",
  trim: "trimmed block",
} as const

/** What the next request goes without: its tokens, and the edits that hide them, in all and by kind. */
export interface Hidden {
  readonly tokens: number
  readonly edits: number
  readonly kinds: readonly { readonly kind: (typeof KINDS)[number]; readonly count: number }[]
}

function kindOf(edit: Edit) {
  if (edit.kind === "stub") return edit.cause === "crop" ? "cropped result" : "trimmed result"
  if (edit.kind === "part") return typeof edit.of === "number" ? "cropped attachment" : "cropped text"
  if (isStepCrop(edit)) return "dropped step run"
  return edit.kind === "range" ? RANGES[edit.cause] : []
}

export function hiddenIn({ hidden, liveEdits }: Session): Hidden {
  const all = liveEdits.flatMap(({ edit }) => kindOf(edit))
  const kinds = KINDS.map((kind) => ({ kind, count: all.filter((one) => one === kind).length }))
  return { tokens: hidden, edits: all.length, kinds: kinds.filter(({ count }) => count > 0) }
}

/** `~12k tokens in 2 cropped results, 1 pruned block`. */
export const describeHidden = ({ tokens, edits, kinds }: Hidden): string =>
  edits === 0
    ? "nothing"
    : `~${formatTokens(tokens)} tokens in ${kinds.map(({ kind, count }) => plural(count, kind)).join(", ")}`
