import { anchored, movedTo } from "../layout.ts"
import { branchNodesOf } from "../outline/branch-nodes.ts"
import { FILTERS } from "../outline/filter.ts"
import type { Row } from "../outline/row.ts"
import { matcher } from "../outline/search.ts"
import { type Handlers, itemAt, refusing, reshaped, saying, type View } from "../state.ts"
import { reveal, unfolded } from "./reveal.ts"

const LONGEST_QUERY = 200

/** What a key does while a query is being typed. */
export type SearchKey = { readonly text: string } | "erase" | "erase-word" | "erase-all" | "accept" | "cancel"

/** The query after a key, or `undefined` if the key calls the search off. */
export function edited(query: string, key: Exclude<SearchKey, "accept">): string | undefined {
  if (key === "cancel" || (key === "erase" && query === "")) return undefined
  if (key === "erase") return query.replace(/.$/su, "")
  if (key === "erase-word") return query.replace(/\S*\s*$/, "")
  return key === "erase-all" ? "" : (query + key.text.replace(/\s+/g, " ")).slice(0, LONGEST_QUERY).toWellFormed()
}

export function typed(view: View, key: SearchKey): View {
  const { mode, shape } = view
  if (mode.kind !== "search") return view
  if (key === "accept") return anchored({ ...view, mode: mode.from, lastQuery: shape.query.trim() || view.lastQuery })
  const query = edited(shape.query, key)
  return reshaped({ ...view, mode: query === undefined ? mode.from : mode }, { query: query ?? "" })
}

/** The index of the nearest row in one direction that is wanted, going round at the ends. */
function nextIndex({ outline: { items }, cursor }: View, step: 1 | -1, isWanted: (row: Row) => boolean) {
  for (let count = 1; count <= items.length; count++) {
    const index = (cursor.index + count * step + items.length) % items.length
    const item = items[index]
    if (item && isWanted(item.row)) return index
  }
  return undefined
}

const toMatch = (step: 1 | -1) => (view: View) => {
  const isSearching = view.shape.query.trim() !== ""
  const query = isSearching ? view.shape.query.trim() : view.lastQuery
  if (!query) return saying(view, "There is no search to go on with. Start one first.")
  // During a search every match is listed already.
  const listing = isSearching ? view : unfolded(view)
  const index = nextIndex(listing, step, matcher(view.snapshot, query)) ?? -1
  const match = listing.outline.items[index]
  if (!match) return refusing(view, `No row matches "${query}".`)
  return isSearching ? movedTo(view, index) : reveal(view, match)
}

/** As when the screen opens, apart from the branches that the user has expanded. */
const toFilter = (step: 1 | -1) => (view: View) => {
  const filter = FILTERS.at((FILTERS.indexOf(view.shape.filter) + step) % FILTERS.length)
  const folds = new Map([...view.shape.folds].filter(([id]) => branchNodesOf(view.snapshot).has(id)))
  return reshaped(view, { filter, folds, folding: "auto" })
}

export const SEARCH: Handlers = {
  search(view) {
    // A key with a modifier can ask for a search while one is being typed.
    const mode = view.mode.kind === "search" ? view.mode : ({ kind: "search", from: view.mode } as const)
    return reshaped({ ...anchored(view), mode }, { query: "" })
  },
  next_match: toMatch(1),
  previous_match: toMatch(-1),
  filter: toFilter(1),
  filter_previous: toFilter(-1),
  back(view) {
    if (!view.shape.query) return undefined
    const found = itemAt(view)
    const cleared = reshaped(anchored(view), { query: "" })
    return found ? reveal(cleared, found) : cleared
  },
}
