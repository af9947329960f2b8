import { distance } from "fastest-levenshtein"

/** The word that was probably meant, if any is close. */
export function nearest(typed: string, words: readonly string[]): string | undefined {
  const wanted = typed.slice(0, 100).toLowerCase()
  const scored = words.map((word) => ({ word, score: distance(wanted, word.toLowerCase()) }))
  const [best] = scored.sort((a, b) => a.score - b.score)
  return best && best.score <= Math.max(2, best.word.length / 2) ? best.word : undefined
}
