import { distance } from "fastest-levenshtein"

const letters = (word: string) => [...word.toLowerCase()].sort().join("")

/** The word that was probably meant, if any is close. */
function nearest(typed: string, words: readonly string[]): string | undefined {
  const wanted = typed.slice(0, 100).toLowerCase()
  const scored = words.map((word) => ({ word, score: distance(wanted, word.toLowerCase()) }))
  // Swapped letters count as two edits, so among equals the word with the same letters wins.
  const gap = (word: string) => distance(letters(wanted), letters(word))
  const [best] = scored.sort((a, b) => a.score - b.score || gap(a.word) - gap(b.word))
  return best && best.score <= Math.max(2, best.word.length / 2) ? best.word : undefined
}

/** A sentence to add to a complaint, with the space before it, or nothing. */
export function didYouMean(typed: string, words: readonly string[], show = (word: string) => word): string {
  const meant = nearest(typed, words)
  return meant ? ` Did you mean ${show(meant)}?` : ""
}

export const quoted = (word: string): string => `"${word}"`
