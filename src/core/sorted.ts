/** How many items of a sorted list come before `limit`, by binary search. */
export function countBelow<Item>(
  sorted: readonly Item[],
  limit: number,
  placeOf: (item: Item) => number = Number,
): number {
  let low = 0
  let high = sorted.length
  while (low < high) {
    const middle = (low + high) >> 1
    if (placeOf(sorted[middle] as Item) < limit) low = middle + 1
    else high = middle
  }
  return low
}
