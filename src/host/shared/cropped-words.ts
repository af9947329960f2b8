import { replaced } from "../../core/projection/cropped-parts.ts"
import type { UserEntry } from "../../core/transcript/entry.ts"

/**
 * A message's words as they stand in the request, without the stretch that the user cropped. Another plugin may have
 * rewritten them, perhaps to take a secret out, so the stored text is never put in their place.
 */
export function withoutStretch(given: string, { cropped, author }: UserEntry): string {
  if (!cropped?.words) return given
  const { start, end, stub, stored } = cropped.words
  const hidden = stored.slice(start, end)
  const at = given.startsWith(hidden, start) ? start : given.indexOf(hidden)
  if (at >= 0) return replaced(given, { start: at, end: at + hidden.length }, stub)
  if (author !== "user") return stub
  // The stretch itself was rewritten. As many lines stay at each end as the user left there.
  const lines = given.split("\n")
  const before = stored.slice(0, start).split("\n").length - 1
  const after = end < stored.length ? stored.slice(end).split("\n").length - (stored[end - 1] === "\n" ? 0 : 1) : 0
  return [...lines.slice(0, before), stub, ...lines.slice(Math.max(before, lines.length - after))].join("\n")
}
