import type { PriceList, Prices } from "../../core/model.ts"

/** One row of a model's prices in either host's catalogue. */
export interface ListedPrice {
  readonly input: number
  readonly output: number
  readonly cache: { readonly read: number; readonly write: number }
  readonly tier?: { readonly size: number } | undefined
}

/** Nothing for a plan or a free model, which lists no input price. */
export function toPrices(rows: readonly ListedPrice[]): Prices | undefined {
  const base = rows.find(({ tier }) => !tier)
  const tiers = rows.flatMap((row) => (row.tier && row.input ? { ...listOf(row), above: row.tier.size } : []))
  return base?.input ? { ...listOf(base), tiers: tiers.sort((a, b) => a.above - b.above) } : undefined
}

const listOf = ({ input, output, cache }: ListedPrice): PriceList => ({
  input,
  output,
  cacheRead: cache.read,
  cacheWrite: cache.write,
})
